//! An OpenGL ES 2 context with no window.
#![allow(unsafe_code, reason = "system calls: loading the driver")]

use std::sync::OnceLock;

use khronos_egl::{self as egl, DynamicInstance, EGL1_4, EGL1_5};

type Egl = DynamicInstance<EGL1_4>;

/// From `EGL_MESA_platform_surfaceless`.
const SURFACELESS: egl::Enum = 0x31dd;
const INSTALL: &str = if cfg!(target_os = "linux") {
    "install Mesa's EGL and OpenGL ES (on Debian or Ubuntu, libegl1, libgles2 and libgl1-mesa-dri)"
} else if cfg!(target_os = "android") {
    "this device's driver does not offer it to programs that adb starts"
} else {
    "this system has no native EGL: use ANGLE's libEGL and libGLESv2, or measure with the web page"
};
const LIBRARIES: &[&str] = if cfg!(windows) {
    &["libEGL.dll"]
} else if cfg!(target_vendor = "apple") {
    &["libEGL.dylib"]
} else {
    &["libEGL.so.1", "libEGL.so"]
};

/// The EGL library. It is loaded once and never unloaded, because drivers leave threads running.
fn library() -> Result<&'static Egl, String> {
    static LIBRARY: OnceLock<Option<Egl>> = OnceLock::new();
    // SAFETY: a library of this name is the system's EGL.
    let load = |name| unsafe { Egl::load_required_from_filename(name) }.ok();
    let library = LIBRARY.get_or_init(|| LIBRARIES.iter().find_map(load));
    library.as_ref().ok_or_else(|| format!("there is no EGL library; {INSTALL}"))
}

/// A new context, current on this thread.
pub fn context() -> Result<glow::Context, String> {
    if cfg!(all(target_os = "linux", target_feature = "crt-static")) {
        return Err("a static probe cannot load EGL; set ANDROID_NDK_HOME and run `cargo xtask cross` again".into());
    }
    let egl = library()?;
    // SAFETY: both calls take the default display, which is no pointer.
    let displays: [&dyn Fn() -> Option<egl::Display>; 2] = unsafe {
        [
            &|| {
                egl.upcast::<EGL1_5>()?
                    .get_platform_display(SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])
                    .ok()
            },
            &|| egl.get_display(egl::DEFAULT_DISPLAY),
        ]
    };
    let mut displays =
        displays.iter().skip(usize::from(cfg!(target_os = "android"))).filter_map(|open| open());
    if !displays.any(|display| make_current(egl, display).is_some()) {
        return Err(format!("EGL has no display with OpenGL ES 2; {INSTALL}"));
    }
    // In OpenGL ES 2 only the extension's query functions exist, whatever else the driver exports.
    let address = |name: &str| {
        let is_hidden = name.contains("Quer") && !name.ends_with("EXT");
        egl.get_proc_address(name)
            .filter(|_| !is_hidden)
            .map_or(std::ptr::null(), |function| function as *const _)
    };
    // SAFETY: a context is current, and the addresses are its driver's.
    Ok(unsafe { glow::Context::from_loader_function(address) })
}

fn make_current(egl: &Egl, display: egl::Display) -> Option<()> {
    egl.initialize(display).and_then(|_| egl.bind_api(egl::OPENGL_ES_API)).ok()?;
    let wanted =
        [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, egl::OPENGL_ES2_BIT, egl::NONE];
    let config = egl.choose_first_config(display, &wanted).ok()??;
    let surface = egl
        .create_pbuffer_surface(display, config, &[egl::WIDTH, 1, egl::HEIGHT, 1, egl::NONE])
        .ok()?;
    let context = egl
        .create_context(display, config, None, &[egl::CONTEXT_CLIENT_VERSION, 2, egl::NONE])
        .ok()?;
    egl.make_current(display, Some(surface), Some(surface), Some(context)).ok()
}
