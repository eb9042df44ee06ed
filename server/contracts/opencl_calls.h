#pragma once

/// Applies `X` to each function in OpenCL's dispatch table that a program on Linux calls, and to
/// the names that Khronos's headers give its parameters.
// clang-format off
#define OFFLOAD_OPENCL_CALLS(X) \
    X(clGetPlatformIDs, "num_entries platforms num_platforms") \
    X(clGetPlatformInfo, "platform param_name param_value_size param_value param_value_size_ret") \
    X(clGetDeviceIDs, "platform device_type num_entries devices num_devices") \
    X(clGetDeviceInfo, "device param_name param_value_size param_value param_value_size_ret") \
    X(clCreateSubDevices, "in_device properties num_devices out_devices num_devices_ret") \
    X(clRetainDevice, "device") \
    X(clReleaseDevice, "device") \
    X(clCreateContext, "properties num_devices devices pfn_notify user_data errcode_ret") \
    X(clCreateContextFromType, "properties device_type pfn_notify user_data errcode_ret") \
    X(clRetainContext, "context") \
    X(clReleaseContext, "context") \
    X(clGetContextInfo, "context param_name param_value_size param_value param_value_size_ret") \
    X(clCreateCommandQueue, "context device properties errcode_ret") \
    X(clCreateCommandQueueWithProperties, "context device properties errcode_ret") \
    X(clRetainCommandQueue, "command_queue") \
    X(clReleaseCommandQueue, "command_queue") \
    X(clGetCommandQueueInfo, "command_queue param_name param_value_size param_value " \
                             "param_value_size_ret") \
    X(clCreateBuffer, "context flags size host_ptr errcode_ret") \
    X(clCreateBufferWithProperties, "context properties flags size host_ptr errcode_ret") \
    X(clCreateSubBuffer, "buffer flags buffer_create_type buffer_create_info errcode_ret") \
    X(clCreateImage, "context flags image_format image_desc host_ptr errcode_ret") \
    X(clCreateImageWithProperties, "context properties flags image_format image_desc host_ptr " \
                                   "errcode_ret") \
    X(clCreateImage2D, "context flags image_format image_width image_height image_row_pitch " \
                       "host_ptr errcode_ret") \
    X(clCreateImage3D, "context flags image_format image_width image_height image_depth " \
                       "image_row_pitch image_slice_pitch host_ptr errcode_ret") \
    X(clCreatePipe, "context flags pipe_packet_size pipe_max_packets properties errcode_ret") \
    X(clCreateFromGLBuffer, "context flags bufobj errcode_ret") \
    X(clCreateFromGLTexture, "context flags target miplevel texture errcode_ret") \
    X(clRetainMemObject, "memobj") \
    X(clReleaseMemObject, "memobj") \
    X(clSetMemObjectDestructorCallback, "memobj pfn_notify user_data") \
    X(clGetSupportedImageFormats, "context flags image_type num_entries image_formats " \
                                  "num_image_formats") \
    X(clGetMemObjectInfo, "memobj param_name param_value_size param_value param_value_size_ret") \
    X(clGetImageInfo, "image param_name param_value_size param_value param_value_size_ret") \
    X(clCreateSampler, "context normalized_coords addressing_mode filter_mode errcode_ret") \
    X(clCreateSamplerWithProperties, "context sampler_properties errcode_ret") \
    X(clRetainSampler, "sampler") \
    X(clReleaseSampler, "sampler") \
    X(clGetSamplerInfo, "sampler param_name param_value_size param_value param_value_size_ret") \
    X(clSVMAlloc, "context flags size alignment") \
    X(clSVMFree, "context svm_pointer") \
    X(clCreateProgramWithSource, "context count strings lengths errcode_ret") \
    X(clCreateProgramWithBinary, "context num_devices device_list lengths binaries binary_status " \
                                 "errcode_ret") \
    X(clCreateProgramWithIL, "context il length errcode_ret") \
    X(clCreateProgramWithBuiltInKernels, "context num_devices device_list kernel_names " \
                                         "errcode_ret") \
    X(clSetProgramSpecializationConstant, "program spec_id spec_size spec_value") \
    X(clRetainProgram, "program") \
    X(clReleaseProgram, "program") \
    X(clBuildProgram, "program num_devices device_list options pfn_notify user_data") \
    X(clCompileProgram, "program num_devices device_list options num_input_headers input_headers " \
                        "header_include_names pfn_notify user_data") \
    X(clLinkProgram, "context num_devices device_list options num_input_programs input_programs " \
                     "pfn_notify user_data errcode_ret") \
    X(clGetProgramInfo, "program param_name param_value_size param_value param_value_size_ret") \
    X(clGetProgramBuildInfo, "program device param_name param_value_size param_value " \
                             "param_value_size_ret") \
    X(clCreateKernel, "program kernel_name errcode_ret") \
    X(clCreateKernelsInProgram, "program num_kernels kernels num_kernels_ret") \
    X(clCloneKernel, "source_kernel errcode_ret") \
    X(clRetainKernel, "kernel") \
    X(clReleaseKernel, "kernel") \
    X(clSetKernelArg, "kernel arg_index arg_size arg_value") \
    X(clSetKernelArgSVMPointer, "kernel arg_index arg_value") \
    X(clSetKernelExecInfo, "kernel param_name param_value_size param_value") \
    X(clGetKernelInfo, "kernel param_name param_value_size param_value param_value_size_ret") \
    X(clGetKernelArgInfo, "kernel arg_indx param_name param_value_size param_value " \
                          "param_value_size_ret") \
    X(clGetKernelWorkGroupInfo, "kernel device param_name param_value_size param_value " \
                                "param_value_size_ret") \
    X(clGetKernelSubGroupInfo, "kernel device param_name input_value_size input_value " \
                               "param_value_size param_value param_value_size_ret") \
    X(clCreateUserEvent, "context errcode_ret") \
    X(clSetUserEventStatus, "event execution_status") \
    X(clSetEventCallback, "event command_exec_callback_type pfn_notify user_data") \
    X(clWaitForEvents, "num_events event_list") \
    X(clGetEventInfo, "event param_name param_value_size param_value param_value_size_ret") \
    X(clGetEventProfilingInfo, "event param_name param_value_size param_value " \
                               "param_value_size_ret") \
    X(clRetainEvent, "event") \
    X(clReleaseEvent, "event") \
    X(clFlush, "command_queue") \
    X(clFinish, "command_queue") \
    X(clEnqueueReadBuffer, "command_queue buffer blocking_read offset size ptr " \
                           "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueWriteBuffer, "command_queue buffer blocking_write offset size ptr " \
                            "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueCopyBuffer, "command_queue src_buffer dst_buffer src_offset dst_offset size " \
                           "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueFillBuffer, "command_queue buffer pattern pattern_size offset size " \
                           "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueReadBufferRect, "command_queue buffer blocking_read buffer_origin host_origin " \
                               "region buffer_row_pitch buffer_slice_pitch host_row_pitch " \
                               "host_slice_pitch ptr num_events_in_wait_list event_wait_list " \
                               "event") \
    X(clEnqueueWriteBufferRect, "command_queue buffer blocking_write buffer_origin host_origin " \
                                "region buffer_row_pitch buffer_slice_pitch host_row_pitch " \
                                "host_slice_pitch ptr num_events_in_wait_list event_wait_list " \
                                "event") \
    X(clEnqueueCopyBufferRect, "command_queue src_buffer dst_buffer src_origin dst_origin region " \
                               "src_row_pitch src_slice_pitch dst_row_pitch dst_slice_pitch " \
                               "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueReadImage, "command_queue image blocking_read origin region row_pitch slice_pitch " \
                          "ptr num_events_in_wait_list event_wait_list event") \
    X(clEnqueueWriteImage, "command_queue image blocking_write origin region input_row_pitch " \
                           "input_slice_pitch ptr num_events_in_wait_list event_wait_list event") \
    X(clEnqueueCopyImage, "command_queue src_image dst_image src_origin dst_origin region " \
                          "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueFillImage, "command_queue image fill_color origin region num_events_in_wait_list " \
                          "event_wait_list event") \
    X(clEnqueueCopyImageToBuffer, "command_queue src_image dst_buffer src_origin region " \
                                  "dst_offset num_events_in_wait_list event_wait_list event") \
    X(clEnqueueCopyBufferToImage, "command_queue src_buffer dst_image src_offset dst_origin " \
                                  "region num_events_in_wait_list event_wait_list event") \
    X(clEnqueueMapBuffer, "command_queue buffer blocking_map map_flags offset size " \
                          "num_events_in_wait_list event_wait_list event errcode_ret") \
    X(clEnqueueMapImage, "command_queue image blocking_map map_flags origin region " \
                         "image_row_pitch image_slice_pitch num_events_in_wait_list " \
                         "event_wait_list event errcode_ret") \
    X(clEnqueueUnmapMemObject, "command_queue memobj mapped_ptr num_events_in_wait_list " \
                               "event_wait_list event") \
    X(clEnqueueMigrateMemObjects, "command_queue num_mem_objects mem_objects flags " \
                                  "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueNDRangeKernel, "command_queue kernel work_dim global_work_offset global_work_size " \
                              "local_work_size num_events_in_wait_list event_wait_list event") \
    X(clEnqueueTask, "command_queue kernel num_events_in_wait_list event_wait_list event") \
    X(clEnqueueNativeKernel, "command_queue user_func args cb_args num_mem_objects mem_list " \
                             "args_mem_loc num_events_in_wait_list event_wait_list event") \
    X(clEnqueueMarker, "command_queue event") \
    X(clEnqueueMarkerWithWaitList, "command_queue num_events_in_wait_list event_wait_list event") \
    X(clEnqueueBarrier, "command_queue") \
    X(clEnqueueBarrierWithWaitList, "command_queue num_events_in_wait_list event_wait_list event") \
    X(clEnqueueWaitForEvents, "command_queue num_events event_list") \
    X(clEnqueueAcquireGLObjects, "command_queue num_objects mem_objects num_events_in_wait_list " \
                                 "event_wait_list event") \
    X(clEnqueueReleaseGLObjects, "command_queue num_objects mem_objects num_events_in_wait_list " \
                                 "event_wait_list event") \
    X(clEnqueueSVMFree, "command_queue num_svm_pointers svm_pointers pfn_free_func user_data " \
                        "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueSVMMemcpy, "command_queue blocking_copy dst_ptr src_ptr size " \
                          "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueSVMMemFill, "command_queue svm_ptr pattern pattern_size size " \
                           "num_events_in_wait_list event_wait_list event") \
    X(clEnqueueSVMMap, "command_queue blocking_map flags svm_ptr size num_events_in_wait_list " \
                       "event_wait_list event") \
    X(clEnqueueSVMUnmap, "command_queue svm_ptr num_events_in_wait_list event_wait_list event") \
    X(clEnqueueSVMMigrateMem, "command_queue num_svm_pointers svm_pointers sizes flags " \
                              "num_events_in_wait_list event_wait_list event")
// clang-format on
