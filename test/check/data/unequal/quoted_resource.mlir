// The data of a resource changes, and its name needs quotes.
func.func @main() -> tensor<2xi8> {
  %r = arith.constant dense_resource<"a \22b\22> : {-#"> : tensor<2xi8>
  return %r : tensor<2xi8>
}
{-# dialect_resources: { builtin: { "a \22b\22> : {-#": "0x010000000102" } } #-}

// -----

func.func @main() -> tensor<2xi8> {
  %r = arith.constant dense_resource<"a \22b\22> : {-#"> : tensor<2xi8>
  return %r : tensor<2xi8>
}
{-# dialect_resources: { builtin: { "a \22b\22> : {-#": "0x010000000103" } } #-}
