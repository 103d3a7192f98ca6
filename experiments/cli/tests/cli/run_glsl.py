"""Runs exported GLSL on Mesa from its manifest, and prints its error over the tolerance."""

import ctypes as c
import json
import sys
from pathlib import Path

import numpy as np

STORAGE, UNIFORM, COMPUTE_SHADER, LINK_STATUS = 0x90D2, 0x8A11, 0x91B9, 0x8B82
STORAGE_BARRIER, UPDATE_BARRIER, DYNAMIC_COPY, MAP_READ = 0x2000, 0x200, 0x88EA, 1
SURFACELESS, MAJOR, MINOR, NONE = 0x31DD, 0x3098, 0x30FB, 0x3038

egl, gl = c.CDLL("libEGL.so.1"), c.CDLL("libGLESv2.so.2")
egl.eglGetPlatformDisplay.restype = egl.eglCreateContext.restype = c.c_void_p
gl.glMapBufferRange.restype = c.c_void_p
display = c.c_void_p(egl.eglGetPlatformDisplay(SURFACELESS, None, None))
assert egl.eglInitialize(display, None, None)
version = (c.c_int * 5)(MAJOR, 3, MINOR, 1, NONE)
context = c.c_void_p(egl.eglCreateContext(display, None, None, version))
assert egl.eglMakeCurrent(display, None, None, context)

folder = Path(sys.argv[1])
manifest = json.loads((folder / "manifest.json").read_text())
buffers, programs, test = {}, {}, manifest["test"]


def fill(name: str, data: bytes) -> None:
    gl.glBindBuffer(STORAGE, buffers[name])
    gl.glBufferSubData(STORAGE, c.c_long(0), c.c_long(len(data)), data)


def frames(name: str) -> np.ndarray:
    return np.fromfile(folder / test[name], "<f4").reshape(test["solves"], -1)


for name, buffer in manifest["buffers"].items():
    buffers[name] = c.c_uint()
    gl.glGenBuffers(1, c.byref(buffers[name]))
    gl.glBindBuffer(STORAGE, buffers[name])
    data = (folder / buffer["file"]).read_bytes() if buffer["file"] else bytes(buffer["bytes"])
    gl.glBufferData(STORAGE, c.c_long(buffer["bytes"]), data, DYNAMIC_COPY)

for name, kernel in manifest["kernels"].items():
    source = c.c_char_p((folder / kernel["file"]).read_bytes())
    assert source.value.startswith(b"#version 310 es")
    programs[name] = gl.glCreateShaderProgramv(COMPUTE_SHADER, 1, c.byref(source))
    is_linked, log = c.c_int(), c.create_string_buffer(4096)
    gl.glGetProgramiv(programs[name], LINK_STATUS, c.byref(is_linked))
    gl.glGetProgramInfoLog(programs[name], len(log), None, log)
    assert is_linked.value, (name, log.value.decode())

errors, turn = [], 0
for frame, expected in enumerate(frames("pressure")):
    for name in {"rhs", "velocity"} & test.keys():
        fill(name, frames(name)[frame].tobytes())
    for dispatch in manifest["solves"][turn]:
        gl.glUseProgram(programs[dispatch["kernel"]])
        accesses = manifest["kernels"][dispatch["kernel"]]["bindings"]
        for slot, (name, offset, size) in enumerate(dispatch["ranges"]):
            target = UNIFORM if accesses[slot] == "uniform" else STORAGE
            gl.glBindBufferRange(target, slot, buffers[name], c.c_long(offset), c.c_long(size))
        gl.glDispatchCompute(dispatch["groups"], 1, 1)
        gl.glMemoryBarrier(STORAGE_BARRIER)
    turn = turn + 1 if turn + 1 < len(manifest["solves"]) else manifest["repeat_from"]
    gl.glMemoryBarrier(UPDATE_BARRIER)
    gl.glBindBuffer(STORAGE, buffers["pressure"])
    mapped = gl.glMapBufferRange(STORAGE, c.c_long(0), c.c_long(expected.nbytes), MAP_READ)
    found = np.frombuffer(c.string_at(mapped, expected.nbytes), "<f4")
    gl.glUnmapBuffer(STORAGE)
    assert gl.glGetError() == 0
    errors.append(abs(found - expected).max() / max(abs(expected).max(), 1e-30))
print(np.max(errors) / test["tolerance"])
