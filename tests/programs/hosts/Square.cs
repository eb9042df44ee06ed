// usage: mono Square.exe ITEMS [PAUSE_MS]    Squares 8 numbers through P/Invoke, with the collector busy.
using System;
using System.Runtime.InteropServices;
using System.Threading;

static class Square {
    const string Source = @"
__kernel void square(__global int* data) {
    const int i = get_global_id(0);
    data[i] = i * i; // @square
}
";
    const string Library = "libOpenCL.so.1";
    static readonly IntPtr None = IntPtr.Zero;

    [DllImport(Library)] static extern int clGetPlatformIDs(int count, out IntPtr platform, IntPtr found);
    [DllImport(Library)] static extern int clGetDeviceIDs(IntPtr platform, long type, int count, out IntPtr device, IntPtr found);
    [DllImport(Library)] static extern IntPtr clCreateContext(IntPtr properties, int count, ref IntPtr device, IntPtr notify, IntPtr data, IntPtr status);
    [DllImport(Library)] static extern IntPtr clCreateCommandQueue(IntPtr context, IntPtr device, long properties, IntPtr status);
    [DllImport(Library)] static extern IntPtr clCreateProgramWithSource(IntPtr context, int count, string[] texts, IntPtr lengths, IntPtr status);
    [DllImport(Library)] static extern int clBuildProgram(IntPtr program, int count, IntPtr devices, string options, IntPtr notify, IntPtr data);
    [DllImport(Library)] static extern IntPtr clCreateKernel(IntPtr program, string name, IntPtr status);
    [DllImport(Library)] static extern IntPtr clCreateBuffer(IntPtr context, long flags, long size, IntPtr host, IntPtr status);
    [DllImport(Library)] static extern int clSetKernelArg(IntPtr kernel, int index, long size, ref IntPtr value);
    [DllImport(Library)] static extern int clEnqueueNDRangeKernel(IntPtr queue, IntPtr kernel, int dimensions, IntPtr offset, ref long global, IntPtr local, int count, IntPtr events, IntPtr made);
    [DllImport(Library)] static extern int clEnqueueReadBuffer(IntPtr queue, IntPtr buffer, int blocking, long offset, long size, [Out] int[] data, int count, IntPtr events, IntPtr made);
    [DllImport(Library)] static extern int clReleaseMemObject(IntPtr buffer);

    static void UseSignals(object nothing, int zero) {
        try { nothing.ToString(); } catch (NullReferenceException) { Console.WriteLine("caught null"); }
        try { Console.WriteLine(1 / zero); } catch (DivideByZeroException) { Console.WriteLine("caught zero"); }
    }

    static void Main(string[] arguments) {
        int pause = arguments.Length > 1 ? int.Parse(arguments[1]) : 20;
        new Thread(() => { for (;;) { GC.Collect(); Thread.Sleep(pause); } }) { IsBackground = true }.Start();
        UseSignals(null, 0);
        IntPtr platform, device;
        clGetPlatformIDs(1, out platform, None);
        const long gpu = 4;
        clGetDeviceIDs(platform, gpu, 1, out device, None);
        IntPtr context = clCreateContext(None, 1, ref device, None, None, None);
        IntPtr queue = clCreateCommandQueue(context, device, 0, None);
        UseSignals(null, 0);
        IntPtr program = clCreateProgramWithSource(context, 1, new[] { Source }, None, None);
        clBuildProgram(program, 0, None, "", None, None);
        IntPtr kernel = clCreateKernel(program, "square", None);
        IntPtr buffer = clCreateBuffer(context, 1, 32, None, None);
        clSetKernelArg(kernel, 0, 8, ref buffer);
        long items = long.Parse(arguments[0]);
        clEnqueueNDRangeKernel(queue, kernel, 1, None, ref items, None, 0, None, None);
        var data = new int[8];
        clEnqueueReadBuffer(queue, buffer, 1, 0, 32, data, 0, None, None);
        clReleaseMemObject(buffer);
        Console.WriteLine("result " + data[7]);
    }
}
