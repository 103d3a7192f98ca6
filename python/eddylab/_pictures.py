"""Pictures, as a viewer shows them."""

from __future__ import annotations

import base64
import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import finite, real


def pixels_of(image: Any) -> NDArray[Any]:
    """As an array, a Pillow image would give a palette's indices, or inks, for its colours."""
    if hasattr(image, "getexif"):
        image = importlib.import_module("PIL.ImageOps").exif_transpose(image)
        if image.mode.startswith("I"):
            return np.asarray(image).astype(np.uint16)
        image = image if image.mode == "F" else image.convert("RGBA")
    return finite(real(image, "image"), "image")


def white_of(pixels: NDArray[Any]) -> float:
    """The value that stands for full brightness."""
    if pixels.dtype.kind == "u" and pixels.dtype.itemsize == 2:
        return 65535.0
    least, most, is_whole = pixels.min(), pixels.max(), pixels.dtype.kind in "iu"
    # Resampling overshoots a little.
    if not is_whole and least > -0.1 and most < 1.1:
        return 1.0
    if least > -1 and most < 256 and (is_whole or most >= 4):
        return 255.0
    raise ValueError(f"image runs from {least} to {most}: scale it to 0 to 255, or to 0.0 to 1.0")


def picture(image: Any) -> dict[str, object]:
    """In the form that a plan stores."""
    pixels = pixels_of(image)
    pixels = pixels[..., np.newaxis] if pixels.ndim == 2 else pixels
    if pixels.ndim != 3 or pixels.shape[2] > 4 or pixels.size == 0:
        raise ValueError(f"image has the shape {pixels.shape}, but must be grey, RGB or RGBA")
    shares = np.clip(pixels.astype(np.float32) / white_of(pixels), 0, 1)
    if shares.shape[2] in (2, 4):
        shares = 1 - shares[..., -1:] * (1 - shares[..., :-1])
    data = np.broadcast_to(np.rint(255 * shares).astype(np.uint8), (*shares.shape[:2], 3)).tobytes()
    return {"size": pixels.shape[1::-1], "base64": base64.b64encode(data).decode()}
