//! The running command, as it can be shared: with paths from the run's folder, and nothing private.

use std::path::Path;

use eddylab_formats::failure::Result;
use eddylab_formats::inputs::Inputs;
use eddylab_formats::invocation::Invocation;

use super::without_paths;

/// The value of a flag as it is shared. A file that it names is added to the `inputs`.
fn shared(flag: &str, value: &str, inputs: &mut Inputs) -> Result<String> {
    if flag == "obstacle" {
        return Ok(inputs.add_obstacle(value)?.unwrap_or_else(|| value.to_owned()));
    }
    let mut file = |typed: &str| {
        Ok(inputs.add(flag, Path::new(typed))?.unwrap_or_else(|| without_paths(typed)))
    };
    Ok(match flag {
        "outside" => format!("{}=…", value.split('=').next().unwrap_or_default()),
        "via" if value.starts_with("ssh:") => "ssh:…".to_owned(),
        "serial" | "probe" | "sbatch" => "…".to_owned(),
        "scene" | "scenes" | "weights" => {
            value.split(',').map(file).collect::<Result<Vec<_>>>()?.join(",")
        }
        _ => file(value)?,
    })
}

/// It leaves out the flags that say where the output goes.
pub fn shareable(inputs: &mut Inputs) -> Result<String> {
    let (mut words, mut flag) = (vec!["eddylab".to_owned()], String::new());
    for argument in Invocation::current().arguments {
        let argument = argument.to_string_lossy();
        let value = match argument.strip_prefix("--").map(|own| own.split_once('=').ok_or(own)) {
            Some(named) => {
                flag = named.map_or_else(|name| name, |own| own.0).to_owned();
                words.extend(
                    (!["out", "shard", "force"].contains(&&*flag)).then(|| format!("--{flag}")),
                );
                let Ok((_, value)) = named else { continue };
                value
            }
            None => &argument,
        };
        match (&*std::mem::take(&mut flag), argument.starts_with("--")) {
            ("out" | "shard", _) => {}
            (flag, false) => words.push(shared(flag, value, inputs)?),
            (flag, true) => {
                *words.last_mut().expect("the flag is there") +=
                    &format!("={}", shared(flag, value, inputs)?)
            }
        }
    }
    let is_plain = |word: &str| {
        !word.is_empty()
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,:=+".contains(c))
    };
    Ok(Vec::from_iter(
        words
            .into_iter()
            .map(|word| if is_plain(&word) { word } else { crate::shell::quote(&word) }),
    )
    .join(" "))
}
