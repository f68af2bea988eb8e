"""Calls the module on stdin, and frees its result last. That may crash, so it is a process of its own."""

import gc
import sys

import iree.runtime as rt
import numpy as np


def mapped_result():
    instance, driver = rt.VmInstance(), rt._binding.create_hal_driver("local-task")
    device = driver.create_device_by_uri("local-task", allocators=["caching"])
    module = rt.VmModule.copy_buffer(instance, sys.stdin.buffer.read())
    context = rt.VmContext(instance, [rt.create_hal_module(instance, devices=[device]), module])
    buffer = device.allocator.allocate_buffer_copy(
        rt.MemoryType.DEVICE_LOCAL, rt.BufferUsage.DEFAULT, device, np.zeros(4, np.float32)
    )
    arguments, results = rt.VmVariantList(2), rt.VmVariantList(1)
    arguments.push_ref(rt.HalBufferView(buffer, [4], int(rt.HalElementType.FLOAT_32)))
    arguments.push_int(1)
    context.invoke(module.lookup_function("main"), arguments, results)
    result = results.get_as_object(0, rt.HalBufferView).map().asarray([16], np.dtype(np.uint8))
    del arguments, buffer, results, context
    return result


result = mapped_result()
gc.collect()
print("freeing the result", flush=True)
del result
