//! The device that a link reaches.

use eddylab_lab::record::Provenance;

/// What the link knows about the device that the probe cannot find out itself.
#[derive(Default)]
pub struct Machine {
    /// As `uname -m` or Android's list of ABIs gives it. Empty for this machine.
    pub architecture: String,
    pub model: Option<String>,
    pub serial: Option<String>,
    pub is_emulated: bool,
}

impl Machine {
    pub fn fill_provenance(&self, provenance: &mut Provenance) {
        provenance.device = self.model.clone().or(provenance.device.take());
        provenance.emulated |= self.is_emulated;
        // Every phone's host name is localhost, so the serial number identifies it.
        if let Some(serial) = &self.serial {
            provenance.machine = eddylab_lab::salt::hash(serial);
        }
    }
}
