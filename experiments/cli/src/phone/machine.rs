//! The far end of a link.

use eddylab_lab::record::Provenance;

/// What the link knows of the far end that its probe does not.
#[derive(Default)]
pub struct Machine {
    /// As `uname -m` or Android's list of ABIs gives it. Empty for this machine.
    pub architecture: String,
    pub model: Option<String>,
    pub serial: Option<String>,
    pub is_emulated: bool,
}

impl Machine {
    pub fn sign(&self, provenance: &mut Provenance) {
        provenance.device = self.model.clone().or(provenance.device.take());
        provenance.emulated |= self.is_emulated;
        // Every phone calls itself localhost.
        if let Some(serial) = &self.serial {
            provenance.machine = eddylab_lab::salt::hash(serial);
        }
    }
}
