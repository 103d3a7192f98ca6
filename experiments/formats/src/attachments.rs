//! Pictures and fields that show the user's own image. They are stored in files beside the records,
//! so that the records can be shared without them.

use std::path::Path;

use eddylab_lab::record::{Measurement, Record, Still};

use super::output::Folder;
use super::{Array, ArrayFile, picture, stays_within, system};
use crate::failure::Result;

const FOLDER: &str = "pictures";

/// Fails if an attachment could overwrite a file in `folder`, unless `--force` was given.
pub fn check(folder: &Folder) -> Result<()> {
    folder.check_like(FOLDER, |name| {
        name.split_once('.').is_some_and(|(place, end)| {
            place.parse::<usize>().is_ok() && ["png", "npy"].contains(&end)
        })
    })
}

/// Moves any field that shows the user's image out of its record, into `pictures/`.
pub fn detach(record: &mut Record, folder: &Folder) -> Result<()> {
    let name = |end: &str| format!("{FOLDER}/{}.{end}", record.place);
    record.file = match &record.measurement {
        _ if !record.shows_users_picture() => return Ok(()),
        Measurement::Still(Still { picture: Some(own), .. }) => {
            folder.write(&name("png"), &picture::png(&picture::to_image(own)))?;
            Some(name("png"))
        }
        Measurement::Pressure(own) if !own.values.is_empty() => {
            let shape = system::array_shape(own.case.shape()?);
            Array::write_in(folder, &name("npy"), &shape, &own.values)?;
            Some(name("npy"))
        }
        _ => None,
    };
    record.measurement.remove_picture();
    Ok(())
}

/// Loads a detached field back into its record, if its file is still beside the `records`.
pub fn attach(record: &mut Record, records: &Path) -> Result<()> {
    // The record may have been edited, so its file name must not lead out of the folder.
    let is_within = |name: &&Path| name.starts_with(FOLDER) && stays_within(name);
    let name = record.file.as_deref().map(Path::new).filter(is_within);
    let Some(path) = name.map(|name| records.with_file_name(name)).filter(|path| path.exists())
    else {
        return Ok(());
    };
    match &mut record.measurement {
        Measurement::Still(still) => still.picture = Some(picture::read(&path)?),
        Measurement::Pressure(own) => {
            let shape = system::array_shape(own.case.shape()?);
            let values = ArrayFile::open(&path)?.read_as(&shape)?.values;
            own.values = values.into_iter().map(|value| value as f32).collect();
        }
        _ => {}
    }
    Ok(())
}
