// Steps along a pixel's ray from the front, until it leaves the box or nothing more shows.
//
// OpenGL ES 2 has no 3D textures, so the layers are the tiles of one. The steps land on the layers,
// which gives the picture that blending does, for one fetch a step instead of two.
uniform sampler2D density;
varying vec2 place;

void main() {
    vec4 sum = vec4(0.0);
    vec2 stride = (place - VANISHING_POINT) * DEPTH / max(float(LAYERS - 1), 1.0);
    for (int n = 0; n < LAYERS; n++) {
        vec2 at = place + float(n) * stride;
        if (sum.a > 0.999 || at != clamp(at, 0.0, 1.0)) {
            break;
        }
        float layer = float(LAYERS - 1 - n);
        float row = floor((layer + 0.5) / TILES.x);
        vec2 within = clamp(at, 0.5 / CELLS, 1.0 - 0.5 / CELLS);
        vec3 colour = GAIN * texture2D(density, (vec2(layer - row * TILES.x, row) + within) / TILES).rgb;
        sum += (1.0 - sum.a) * vec4(colour, max(colour.r, max(colour.g, colour.b)));
    }
    gl_FragColor = vec4(sum.rgb, 1.0);
}
