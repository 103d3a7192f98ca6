// A square at some distance. `place` is where in it a fragment lies, from its top left corner.
attribute vec2 corner;
uniform float far;
varying vec2 place;

void main() {
    place = corner;
    vec2 onScreen = VANISHING_POINT + (corner - VANISHING_POINT) / far;
    gl_Position = vec4(2.0 * onScreen.x - 1.0, 1.0 - 2.0 * onScreen.y, 0.0, 1.0);
}
