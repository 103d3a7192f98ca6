//! Android's debug bridge.

use std::path::Path;
use std::process::{Command, Stdio};

use super::stream::stream;
use eddylab_formats::failure::{Failure, Result};

/// The serial of the one device that is attached, or of the one that is wanted.
pub fn find_device(wanted: Option<&str>) -> Result<String> {
    // Start adb's server first, with no pipes: it keeps running, and would hold them open. If this
    // fails, the next call says why.
    let _ = Command::new("adb")
        .arg("start-server")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
    let mut list = Command::new("adb");
    list.arg("devices").stdin(Stdio::null());
    let (mut devices, mut last) = (Vec::new(), String::new());
    let status = stream(list, &mut |line| {
        devices.extend(
            line.split_once('\t').map(|(serial, state)| (serial.to_owned(), state.to_owned())),
        );
        line.clone_into(&mut last);
        Ok(())
    })?;
    if status != Some(0) {
        return Err(Failure::Work(format!("`adb devices` failed ({last}): try `adb kill-server`")));
    }
    let from_environment = std::env::var("ANDROID_SERIAL").ok().filter(|serial| !serial.is_empty());
    let (wanted, serials) = (
        wanted.or(from_environment.as_deref()),
        devices.iter().map(|own| &*own.0).collect::<Vec<_>>().join(", "),
    );
    let matching: Vec<_> =
        devices.iter().filter(|device| wanted.is_none_or(|wanted| device.0 == wanted)).collect();
    let (serial, state) = match (&matching[..], wanted) {
        ([device], _) => device,
        ([], Some(wanted)) if !devices.is_empty() => {
            return Err(Failure::flag(
                "--serial",
                format!("there is no device `{wanted}`; those attached are {serials}"),
            ));
        }
        ([], _) => {
            return Err(Failure::Work(
                "no phone is attached: plug one in, and turn on USB debugging in its developer options. \
                 `--via qemu --trial` tries everything without one"
                    .to_owned(),
            ));
        }
        _ => {
            return Err(Failure::Input(format!(
                "there are {} devices: choose one of {serials} with --serial",
                devices.len()
            )));
        }
    };
    let advice = match state.split(' ').next() {
        Some("device") => return Ok(serial.clone()),
        Some("unauthorized" | "authorizing") => {
            "is not authorised: unlock it, and allow USB debugging from this computer".to_owned()
        }
        Some("offline") => "is offline: plug it in again, or run `adb reconnect`".to_owned(),
        Some("no") => {
            "may not be opened by this user: add a udev rule for it, or join the group plugdev"
                .to_owned()
        }
        _ => format!("is in the state `{state}`: start Android on it"),
    };
    Err(Failure::Work(format!("the device {serial} {advice}")))
}

pub fn push(mut adb: Command, local: &Path, remote: &str) -> Result<()> {
    adb.arg("push").arg(local).arg(remote);
    let mut last = String::new();
    let status = stream(adb, &mut |line| {
        line.clone_into(&mut last);
        Ok(())
    })?;
    match status {
        Some(0) => Ok(()),
        _ => Err(Failure::Work(format!(
            "cannot copy {} to the phone ({last}): check the cable and its free space",
            local.display()
        ))),
    }
}
