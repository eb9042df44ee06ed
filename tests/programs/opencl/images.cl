size_t position(void) {
    return get_global_id(0); // @position
}

// Writes colours as whole numbers, so that the host can compare them as text.
void keep(__global int* out, int row, float4 colour) {
    vstore4(convert_int4_rte(colour * 97), position() * 6 + row, out);
}

__constant sampler_t clamped = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
__constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
__constant sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;

__kernel void sample(read_only image2d_t flat, read_only image3d_t solid, read_only image2d_array_t stack,
                     sampler_t repeated, __global int* out) {
    const int i = position();
    keep(out, 0, read_imagef(flat, clamped, (int2)(2 * i - 1, 1)));
    keep(out, 1, read_imagef(flat, edge, (float2)(i * 1.25f, 0.75f)));
    keep(out, 2, read_imagef(flat, mirrored, (float2)(i * 0.6f - 0.35f, 1.3f)));
    keep(out, 3, read_imagef(solid, repeated, (float4)(i * 0.375f, 0.5f, 0.25f, 0)));
    keep(out, 4, convert_float4(read_imagei(stack, (int4)(i, 1, i % 2, 0))));
    keep(out, 5, (float4)(get_image_dim(flat).x, get_image_depth(solid), get_image_array_size(stack),
                          get_image_channel_order(flat) == CLK_RGBA));
}

__kernel void paint(write_only image2d_t flat, write_only image2d_array_t stack) {
    const int i = position();
    write_imagef(flat, (int2)(i, 1), (float4)(i * 0.2f, 2, -1, 0.4f));
    write_imagei(stack, (int4)(i, 1, i % 2, 0), (int4)(i * 100, -i * 100, -3, 4));
}
