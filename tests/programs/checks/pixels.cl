// Each kernel runs on images that are 4 pixels wide.
#define IMAGE_KERNEL(name) __kernel void name(__read_only image2d_t in, __write_only image2d_t out)
#define HERE (int2)(get_global_id(0), get_global_id(1))
#define MIDDLE (convert_float2(HERE) + 0.5f)

__constant sampler_t blending = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
__constant sampler_t fractions = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
__constant sampler_t tiling = CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
__constant sampler_t exact = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

IMAGE_KERNEL(brighten) {
    float4 pixel = read_imagef(in, HERE);
    write_imagef(out, HERE, pixel + 1);
}

IMAGE_KERNEL(move_right_half) {
    if (get_global_id(0) < 2) {
        write_imagef(out, HERE, read_imagef(in, HERE + (int2)(2, 0)));
    }
}

IMAGE_KERNEL(blend_labels) {
    write_imageui(out, HERE, read_imageui(in, blending, MIDDLE));
}

IMAGE_KERNEL(sample_badly) {
    float4 sum = read_imagef(in, blending, MIDDLE - 9) + read_imagef(in, fractions, MIDDLE);
    sum += read_imagef(in, fractions, HERE);
    sum += read_imagef(in, tiling, MIDDLE);
    sum += read_imagef(in, exact, MIDDLE + (float2)(1, 0));
    write_imagef(out, HERE, sum);
}
