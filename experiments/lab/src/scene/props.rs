//! What a user brings to a scene of smoke.

use eddylab_solvers::grid::Side;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Mover, Picture, Stroke, Written};

/// What a user brings to a scene. Obstacles add to the scene's own, and the rest replaces.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Props {
    /// The cells along each axis, unless the experiment says otherwise.
    pub grid: Option<Vec<usize>>,
    /// The first density. It is cropped to the grid's proportions.
    pub picture: Option<Picture>,
    /// The touch script.
    pub touches: Option<Vec<Stroke>>,
    /// Balls and blocks.
    pub obstacles: Vec<Written<Mover>>,
    /// Solid where it is dark. It is stretched over the grid.
    pub mask: Option<Picture>,
    /// α: see [`SmokeSettings`](eddylab_solvers::flow::SmokeSettings).
    pub buoyancy: Option<f64>,
    /// Δt, in seconds.
    pub time_step: Option<f64>,
    /// The lower and the upper side along x, y and z.
    #[serde(with = "sides")]
    pub sides: Option<[[Side; 2]; 3]>,
}

impl Props {
    /// These on top of some others.
    pub fn over(&self, below: &Self) -> Self {
        let (own, below) = (self.clone(), below.clone());
        Self {
            grid: own.grid.or(below.grid),
            picture: own.picture.or(below.picture),
            touches: own.touches.or(below.touches),
            obstacles: [below.obstacles, own.obstacles].concat(),
            mask: own.mask.or(below.mask),
            buoyancy: own.buoyancy.or(below.buoyancy),
            time_step: own.time_step.or(below.time_step),
            sides: own.sides.or(below.sides),
        }
    }

    /// What was given, for a record. Pictures and touches appear as fingerprints.
    pub(crate) fn describe(&self) -> Value {
        let mut described = json!(Self { picture: None, mask: None, ..self.clone() });
        let touches = self.touches.as_ref().map(|touches| {
            let hash = crate::fingerprint(json!(touches).to_string().as_bytes());
            format!("{} fnv1a:{hash}", touches.len())
        });
        described["touches"] = json!(touches);
        described["picture"] = json!(self.picture.as_ref().map(Picture::fingerprint));
        described["mask"] = json!(self.mask.as_ref().map(Picture::fingerprint));
        if let Some(fields) = described.as_object_mut() {
            fields.retain(|_, value| !value.is_null() && *value != json!([]));
        }
        described
    }
}

mod sides {
    use eddylab_solvers::grid::Side;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    type Sides<S> = Option<[[S; 2]; 3]>;

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Stored {
        Closed,
        Open,
        Periodic,
    }

    pub fn serialize<S: Serializer>(sides: &Sides<Side>, serializer: S) -> Result<S::Ok, S::Error> {
        let store = |side| match side {
            Side::Open => Stored::Open,
            Side::Periodic => Stored::Periodic,
            _ => Stored::Closed,
        };
        sides.map(|sides| sides.map(|pair| pair.map(store))).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Sides<Side>, D::Error> {
        let load = |side| [Side::Closed, Side::Open, Side::Periodic][side as usize];
        let stored = Sides::<Stored>::deserialize(deserializer)?;
        Ok(stored.map(|sides| sides.map(|pair| pair.map(load))))
    }
}
