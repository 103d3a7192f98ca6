// A user's photo as a few pixels. It never leaves the page.

/** No grid needs more pixels along a side than this. */
const SIDE = 768;
const MAX_BYTES = 200e6;

/**
 * The middle square of a picture as a viewer shows it: turned by its EXIF, and white where clear.
 * @param {File} file
 * @returns {Promise<ImageData>}
 */
export async function readPhoto(file) {
  if (file.size > MAX_BYTES) throw new Error(`“${file.name}” is too large: the limit is ${MAX_BYTES / 1e6} MB.`);
  const [image, url] = [new Image(), URL.createObjectURL(file)];
  try {
    // `decode` refuses very large pictures that load and draw well.
    await new Promise((resolve, reject) => Object.assign(image, { onload: resolve, onerror: reject, src: url }));
    const [width, height] = [image.naturalWidth, image.naturalHeight];
    const [whole, side] = [Math.min(width, height), Math.min(width, height, SIDE)];
    const context = Object.assign(document.createElement("canvas"), { width: side, height: side }).getContext("2d");
    if (!context) throw new Error("there is no canvas");
    Object.assign(context, { fillStyle: "#fff", imageSmoothingQuality: "high" });
    context.fillRect(0, 0, side, side);
    context.drawImage(image, (width - whole) / 2, (height - whole) / 2, whole, whole, 0, 0, side, side);
    return context.getImageData(0, 0, side, side);
  } catch (cause) {
    throw new Error(`“${file.name}” is not a picture that this browser can read. Try a JPEG or a PNG.`, { cause });
  } finally {
    URL.revokeObjectURL(url);
  }
}
