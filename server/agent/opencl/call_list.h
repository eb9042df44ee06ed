#pragma once

/// Applies `X` to the name of each function in the dispatch table that a program on Linux calls.
// clang-format off
#define OFFLOAD_OPENCL_CALLS(X) \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
    X(clCreateSubDevices) X(clRetainDevice) X(clReleaseDevice) X(clCreateContext) \
    X(clCreateContextFromType) X(clRetainContext) X(clReleaseContext) X(clGetContextInfo) \
    X(clCreateCommandQueue) X(clCreateCommandQueueWithProperties) X(clRetainCommandQueue) \
    X(clReleaseCommandQueue) X(clGetCommandQueueInfo) X(clCreateBuffer) \
    X(clCreateBufferWithProperties) X(clCreateSubBuffer) X(clCreateImage) \
    X(clCreateImageWithProperties) X(clCreateImage2D) X(clCreateImage3D) X(clCreatePipe) \
    X(clCreateFromGLBuffer) X(clCreateFromGLTexture) X(clRetainMemObject) X(clReleaseMemObject) \
    X(clSetMemObjectDestructorCallback) X(clGetSupportedImageFormats) X(clGetMemObjectInfo) \
    X(clGetImageInfo) X(clCreateSampler) X(clCreateSamplerWithProperties) X(clRetainSampler) \
    X(clReleaseSampler) X(clGetSamplerInfo) X(clSVMAlloc) X(clSVMFree) \
    X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clCreateProgramWithIL) \
    X(clCreateProgramWithBuiltInKernels) X(clSetProgramSpecializationConstant) \
    X(clRetainProgram) X(clReleaseProgram) X(clBuildProgram) X(clCompileProgram) \
    X(clLinkProgram) X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clCreateKernel) \
    X(clCreateKernelsInProgram) X(clCloneKernel) X(clRetainKernel) X(clReleaseKernel) \
    X(clSetKernelArg) X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) X(clGetKernelInfo) \
    X(clGetKernelArgInfo) X(clGetKernelWorkGroupInfo) X(clGetKernelSubGroupInfo) \
    X(clCreateUserEvent) X(clSetUserEventStatus) X(clSetEventCallback) X(clWaitForEvents) \
    X(clGetEventInfo) X(clGetEventProfilingInfo) X(clRetainEvent) X(clReleaseEvent) X(clFlush) \
    X(clFinish) X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) \
    X(clEnqueueFillBuffer) X(clEnqueueReadBufferRect) X(clEnqueueWriteBufferRect) \
    X(clEnqueueCopyBufferRect) X(clEnqueueReadImage) X(clEnqueueWriteImage) \
    X(clEnqueueCopyImage) X(clEnqueueFillImage) X(clEnqueueCopyImageToBuffer) \
    X(clEnqueueCopyBufferToImage) X(clEnqueueMapBuffer) X(clEnqueueMapImage) \
    X(clEnqueueUnmapMemObject) X(clEnqueueMigrateMemObjects) X(clEnqueueNDRangeKernel) \
    X(clEnqueueTask) X(clEnqueueNativeKernel) X(clEnqueueMarker) X(clEnqueueMarkerWithWaitList) \
    X(clEnqueueBarrier) X(clEnqueueBarrierWithWaitList) X(clEnqueueWaitForEvents) \
    X(clEnqueueAcquireGLObjects) X(clEnqueueReleaseGLObjects) X(clEnqueueSVMFree) \
    X(clEnqueueSVMMemcpy) X(clEnqueueSVMMemFill) X(clEnqueueSVMMap) X(clEnqueueSVMUnmap) \
    X(clEnqueueSVMMigrateMem)
// clang-format on
