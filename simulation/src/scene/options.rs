//! The user's options for a scene of smoke, fire or liquid.

use eddylab_solvers::flow::{FlowSettings, Matter};
use eddylab_solvers::grid::Side;
use eddylab_solvers::{Error, Registry};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Fire, MovingShape, MovingSide, Picture, Rocking, Stroke};
use crate::geometry::Shapes;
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
    /// Balls, blocks and shapes from files.
    pub obstacles: Vec<Parsed<MovingShape>>,
    /// What those files hold. Each name ends in a fingerprint.
    #[serde(skip_serializing_if = "Shapes::is_empty")]
    pub shapes: Shapes,
    /// How many more balls and blocks the seed places.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub random_obstacles: Option<f64>,
    /// The bodies of a light fluid at the start. If there are any, the flow is of two fluids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bubbles: Vec<Parsed<Body>>,
    /// The density around the bubbles, over that within them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub density_ratio: Option<f64>,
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
    /// On a liquid or on two fluids, in m / s².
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
            shapes: below.shapes.into_iter().chain(own.shapes).collect(),
            random_obstacles: own.random_obstacles.or(below.random_obstacles),
            bubbles: if own.bubbles.is_empty() { below.bubbles } else { own.bubbles },
            density_ratio: own.density_ratio.or(below.density_ratio),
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

    /// Whether a GPU runs its whole frames, and not only their pressure solves.
    pub fn has_gpu_form(&self, registry: &Registry) -> bool {
        let cuts_faces =
            |own: &Parsed<MovingShape>| own.form.file().is_some_and(|own| own.0 != "mask");
        self.settings(registry).is_ok_and(|own| own.has_gpu_form())
            && !self.obstacles.iter().any(cuts_faces)
    }

    /// The settings of the flow. It fails if an option is for another kind of matter.
    pub(super) fn settings(&self, registry: &Registry) -> Result<FlowSettings, Error> {
        const GAS: &str = "smoke or fire";
        const LIQUID: &str = "a liquid";
        const TWO: &str = "two fluids";
        let (mut own, has_bubbles) = (FlowSettings::default(), !self.bubbles.is_empty());
        let matter = if self.is_liquid() {
            LIQUID
        } else if has_bubbles {
            TWO
        } else {
            GAS
        };
        let kinds: [(&str, bool, &[&str]); 7] = [
            ("fire", self.fire.is_some(), &[GAS]),
            ("an advection scheme", self.advection.is_some(), &[GAS, TWO]),
            ("buoyancy", self.buoyancy.or(self.lift).is_some(), &[GAS]),
            ("a transfer", self.transfer.is_some(), &[LIQUID]),
            ("gravity", self.gravity.is_some(), &[LIQUID, TWO]),
            ("bubbles", has_bubbles, &[TWO]),
            ("a density ratio", self.density_ratio.is_some(), &[TWO]),
        ];
        if let Some((what, _, takers)) = kinds.iter().find(|own| own.1 && !own.2.contains(&matter))
        {
            return Err(Error::value(format!("a flow with {what}"), matter, takers.join(", or ")));
        } else if let Some(bubble) = self.bubbles.iter().find(|own| !own.is_at_rest()) {
            return Err(Error::value(
                format!("the bubble `{}`", bubble.text()),
                "moving",
                "at rest",
            ));
        }
        own.matter = match (&self.fire, matter) {
            (Some(fire), _) => Matter::Fire(fire.0),
            (_, LIQUID) => Matter::Liquid(
                registry.transfer(self.transfer.as_deref().unwrap_or(USUAL_TRANSFER))?,
            ),
            (_, TWO) => Matter::TwoFluids { density_ratio: self.density_ratio.unwrap_or(1000.0) },
            _ => Matter::Smoke,
        };
        own.advection =
            self.advection.as_ref().map_or(Ok(own.advection), |name| registry.advection(name))?;
        own.time_step =
            self.time_step.unwrap_or(if matter == GAS { own.time_step } else { 1.0 / 120.0 });
        own.sides = self.sides.unwrap_or(own.sides);
        for side in &self.moving_sides {
            own.side_velocities.as_flattened_mut()[side.place] = side.velocity;
            own.parabolic_sides.as_flattened_mut()[side.place] = side.is_parabolic;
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

    /// What was given, for a record. Pictures, shapes and touches appear as fingerprints.
    pub fn describe(&self) -> Value {
        let mut described =
            json!(Self { picture: None, mask: None, shapes: Shapes::new(), ..self.clone() });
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
