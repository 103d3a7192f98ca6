//! The user's options for a scene of smoke, fire or liquid.

use eddylab_solvers::flow::{FlowSettings, Matter};
use eddylab_solvers::grid::Side;
use eddylab_solvers::{Error, Registry};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Fire, MovingShape, MovingSide, Picture, Rocking, Stroke};
use crate::solids::Body;
use crate::syntax::Parsed;

const USUAL_TRANSFER: &str = "apic:spline=linear";

/// The user's options for a scene. Obstacles and moving sides add to the scene's own, and the
/// others replace them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SceneOptions {
    /// The cells along each axis, unless the experiment says otherwise.
    pub grid: Option<Vec<usize>>,
    /// The initial density. It is cropped to the grid's proportions.
    pub picture: Option<Picture>,
    /// The touch script.
    pub touches: Option<Vec<Stroke>>,
    /// Balls and blocks.
    pub obstacles: Vec<Parsed<MovingShape>>,
    /// Solid where it is dark. It is stretched over the grid.
    pub mask: Option<Picture>,
    /// α: see [`FlowSettings`].
    pub buoyancy: Option<f64>,
    /// Δt, in seconds.
    pub time_step: Option<f64>,
    /// The lower and the upper side along x, y and z.
    #[serde(with = "sides")]
    pub sides: Option<[[Side; 2]; 3]>,
    /// Closed sides with a velocity: sliding walls, or inflows.
    pub moving_sides: Vec<Parsed<MovingSide>>,
    /// The name of an advection scheme, for a gas.
    pub advection: Option<String>,
    /// See [`FlowSettings::carry_pressure`].
    pub carry_pressure: Option<bool>,
    /// The kinematic viscosity ν.
    pub viscosity: Option<f64>,
    /// ε of vorticity confinement.
    pub vorticity: Option<f64>,
    /// β, the buoyancy from heat: see [`FlowSettings`].
    pub lift: Option<f64>,
    /// The combustion settings. If they are given, the gas is fire.
    pub fire: Option<Parsed<Fire>>,
    /// The bodies of liquid at the start. If there are any, the flow is a liquid.
    pub liquid: Vec<Parsed<Body>>,
    /// The name of a transfer, for a liquid.
    pub transfer: Option<String>,
    /// On a liquid, in m / s².
    pub gravity: Option<f64>,
    /// How the box tilts.
    pub rocking: Option<Parsed<Rocking>>,
}

impl SceneOptions {
    /// Merges these options over those `below`.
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
            moving_sides: [below.moving_sides, own.moving_sides].concat(),
            advection: own.advection.or(below.advection),
            carry_pressure: own.carry_pressure.or(below.carry_pressure),
            viscosity: own.viscosity.or(below.viscosity),
            vorticity: own.vorticity.or(below.vorticity),
            lift: own.lift.or(below.lift),
            fire: own.fire.or(below.fire),
            liquid: if own.liquid.is_empty() { below.liquid } else { own.liquid },
            transfer: own.transfer.or(below.transfer),
            gravity: own.gravity.or(below.gravity),
            rocking: own.rocking.or(below.rocking),
        }
    }

    /// Whether they make the flow a liquid.
    pub fn is_liquid(&self) -> bool {
        !self.liquid.is_empty()
    }

    /// The settings of the flow. It fails if an option for a gas is given to a liquid, or the
    /// reverse.
    pub(super) fn settings(&self, registry: &Registry) -> Result<FlowSettings, Error> {
        let (mut own, is_liquid) = (FlowSettings::default(), self.is_liquid());
        let kinds = [
            ("fire", self.fire.is_some(), false),
            ("an advection scheme", self.advection.is_some(), false),
            ("buoyancy", self.buoyancy.or(self.lift).is_some(), false),
            ("a transfer", self.transfer.is_some(), true),
            ("gravity", self.gravity.is_some(), true),
        ];
        if let Some((what, ..)) = kinds.iter().find(|own| own.1 && own.2 != is_liquid) {
            let [found, expected] =
                [is_liquid, !is_liquid].map(|own| if own { "a liquid" } else { "smoke or fire" });
            return Err(Error::value(format!("a flow with {what}"), found, expected));
        }
        own.matter = match &self.fire {
            Some(fire) => Matter::Fire(fire.0),
            None if is_liquid => Matter::Liquid(
                registry.transfer(self.transfer.as_deref().unwrap_or(USUAL_TRANSFER))?,
            ),
            None => Matter::Smoke,
        };
        own.advection =
            self.advection.as_ref().map_or(Ok(own.advection), |name| registry.advection(name))?;
        own.time_step =
            self.time_step.unwrap_or(if is_liquid { 1.0 / 120.0 } else { own.time_step });
        own.sides = self.sides.unwrap_or(own.sides);
        for side in &self.moving_sides {
            own.side_velocities.as_flattened_mut()[side.place] = side.velocity;
        }
        own.carry_pressure = self.carry_pressure.unwrap_or(false);
        (own.viscosity, own.vorticity) =
            (self.viscosity.unwrap_or(0.0), self.vorticity.unwrap_or(0.0));
        own.buoyancy =
            self.buoyancy.unwrap_or(if self.fire.is_some() { 0.0 } else { own.buoyancy });
        own.lift = self.lift.unwrap_or(if self.fire.is_some() { 0.8 } else { 0.0 });
        own.gravity = self.gravity.unwrap_or(own.gravity);
        own.check().map(|()| own)
    }

    /// What was given, for a record. Pictures and touches appear as fingerprints.
    pub fn describe(&self) -> Value {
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
