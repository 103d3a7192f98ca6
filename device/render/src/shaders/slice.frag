// One layer, with its colour multiplied by its opacity.
uniform sampler2D density;
varying vec2 place;

void main() {
    vec3 colour = GAIN * texture2D(density, place).rgb;
    gl_FragColor = vec4(colour, max(colour.r, max(colour.g, colour.b)));
}
