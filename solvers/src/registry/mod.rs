//! The one table of methods, guesses, transfers, materials and advection schemes, and their names.
//!
//! A backend is named `method[:option=value,…][+guess[:option=value,…]]`, as in
//! `pcg:preconditioner=ic0+previous`. With no guess, it starts from zero.

pub mod conformance;
mod name;

use std::any::Any;
use std::sync::Arc;

#[doc(hidden)]
pub use name::{method_of, split_backend, split_list, with_option};

use crate::advection::{self, Advection};
pub use crate::entry::{Entry, Options};
use crate::grid::{Domain, Shape};
use crate::mpm::{self, Material, MaterialModel, Scheme, TransferSettings};
use crate::poisson::gpu_form::{GpuGuess, GpuMethod};
use crate::poisson::guess::{Advected, Extrapolated, LeastSquares, Previous, Projected, Zero};
use crate::poisson::pcg::Pcg;
use crate::poisson::{self, Backend, Guess, GuessMethod, Method, Operator, PreconditionerMethod};
use crate::{Cpu, Error, Real};

/// A value built for f32, for f64 and for a GPU, as far as the program has them.
type Forms = [Option<Box<dyn Any>>; 3];

/// Sets a method up for a GPU's kernels.
#[doc(hidden)]
pub type GpuSetUp = Arc<dyn Fn(&Operator, &Cpu) -> Result<GpuMethod, Error> + Send + Sync>;

type Row<V = Forms> = (Entry, Arc<dyn Fn(&Options) -> Result<V, Error> + Send + Sync>);

/// Everything that can be chosen by name. A program makes one, and passes it wherever it is needed.
#[derive(Clone)]
pub struct Registry {
    methods: Vec<Row>,
    preconditioners: Vec<Row>,
    guesses: Vec<Row>,
    transfers: Vec<Row<TransferSettings>>,
    materials: Vec<Row<Material>>,
    advections: Vec<(Entry, Advection)>,
}

impl Registry {
    /// Everything that this crate offers.
    pub fn standard() -> Self {
        Self::of_grids::<true, true>().with_particles()
    }

    /// The same without the CPU's methods in f64, so that the linker can leave them out.
    #[doc(hidden)]
    pub fn in_f32() -> Self {
        Self::of_grids::<true, false>().with_particles()
    }

    /// Only what a gas on a GPU needs.
    #[doc(hidden)]
    pub fn for_gpu() -> Self {
        Self::of_grids::<false, false>()
    }

    fn of_grids<const F32: bool, const F64: bool>() -> Self {
        use poisson::{
            amg, auto, cg, chebyshev, gauss_seidel, jacobi, mgpcg, multigrid, red_black, sor,
            spectral,
        };
        let mut all = Self {
            methods: Vec::new(),
            preconditioners: Vec::new(),
            guesses: Vec::new(),
            transfers: Vec::new(),
            materials: Vec::new(),
            advections: advection::SCHEMES.into(),
        };
        all.methods.push(method_row::<_, F32, F64>(jacobi::Jacobi::ENTRY, jacobi::Jacobi::new));
        all.methods.push(method_row::<_, F32, F64>(
            chebyshev::Chebyshev::ENTRY,
            chebyshev::Chebyshev::new,
        ));
        all.methods.push(method_row::<_, F32, F64>(gauss_seidel::GaussSeidel::ENTRY, |_| {
            Ok(gauss_seidel::GaussSeidel)
        }));
        all.methods.push(method_row::<_, F32, F64>(red_black::RedBlack::ENTRY, |_| {
            Ok(red_black::RedBlack)
        }));
        all.methods.push(method_row::<_, F32, F64>(sor::Sor::ENTRY, sor::Sor::new));
        all.methods.push(method_row::<_, F32, F64>(cg::Cg::ENTRY, |_| Ok(cg::Cg)));
        all.methods.push(method_row::<_, F32, F64>(Pcg::ENTRY, Pcg::new));
        all.methods.push(method_row::<_, F32, F64>(
            multigrid::Multigrid::ENTRY,
            multigrid::Multigrid::new,
        ));
        all.methods.push(method_row::<_, F32, F64>(mgpcg::Mgpcg::ENTRY, mgpcg::Mgpcg::new));
        all.methods.push(method_row::<_, F32, F64>(amg::Amg::ENTRY, amg::Amg::new));
        all.methods
            .push(method_row::<_, F32, F64>(spectral::Spectral::ENTRY, |_| Ok(spectral::Spectral)));
        #[cfg(feature = "cholesky")]
        all.methods.push(method_row::<_, F32, F64>(poisson::cholesky::Cholesky::ENTRY, |_| {
            Ok(poisson::cholesky::Cholesky)
        }));
        all.methods.push(method_row::<_, F32, F64>(auto::Auto::ENTRY, |_| Ok(auto::Auto)));
        all.add_guess(Zero::ENTRY, |_| Ok(Zero));
        all.add_guess(Previous::ENTRY, Previous::new);
        all.add_guess(Advected::ENTRY, |_| Ok(Advected));
        all.add_guess(Extrapolated::ENTRY, |_| Ok(Extrapolated));
        all.add_guess(LeastSquares::ENTRY, LeastSquares::new);
        all.add_guess(Projected::ENTRY, Projected::new);
        all
    }

    fn with_particles(self) -> Self {
        use mpm::material::{elastic, metal, sand, snow, water};
        use mpm::scheme::{aflip, apic, asflip, flip, mls, pic};
        let mut all = self;
        all.add_transfer(pic::Pic::ENTRY, |_| Ok(pic::Pic));
        all.add_transfer(flip::Flip::ENTRY, flip::Flip::new);
        all.add_transfer(apic::Apic::ENTRY, |_| Ok(apic::Apic));
        all.add_transfer(mls::Mls::ENTRY, |_| Ok(mls::Mls));
        all.add_transfer(aflip::Aflip::ENTRY, aflip::Aflip::new);
        all.add_transfer(asflip::Asflip::ENTRY, asflip::Asflip::new);
        all.add_material(snow::Snow::ENTRY, snow::Snow::new);
        all.add_material(elastic::Elastic::ENTRY, elastic::Elastic::new);
        all.add_material(sand::Sand::ENTRY, sand::Sand::new);
        all.add_material(water::Water::ENTRY, water::Water::new);
        all.add_material(metal::Metal::ENTRY, metal::Metal::new);
        all
    }

    /// Adds a method, in place of any other of that name.
    pub fn add_method<M: Method>(
        &mut self,
        entry: Entry,
        make: impl Fn(&Options) -> Result<M, Error> + Send + Sync + 'static,
    ) {
        insert(&mut self.methods, method_row::<_, true, true>(entry, make));
    }

    /// Adds a preconditioner, which `pcg:preconditioner=NAME` chooses.
    pub fn add_preconditioner<P: PreconditionerMethod>(&mut self, entry: Entry, preconditioner: P) {
        let shared = Arc::new(preconditioner);
        let make = move |_: &Options| Ok(poisson::Preconditioned(shared.clone()));
        insert(&mut self.preconditioners, method_row::<_, true, true>(entry, make));
    }

    /// Adds a guess, in place of any other of that name.
    pub fn add_guess<G: GuessMethod>(
        &mut self,
        entry: Entry,
        make: impl Fn(&Options) -> Result<G, Error> + Send + Sync + 'static,
    ) {
        let forms = move |options: &Options| -> Result<Forms, Error> {
            let guess = make(options)?;
            Ok([
                Some(Box::new(guess.begin::<f32>())),
                Some(Box::new(guess.begin::<f64>())),
                Some(Box::new(guess.on_gpu())),
            ])
        };
        insert(&mut self.guesses, (entry, Arc::new(forms)));
    }

    /// Adds a transfer, in place of any other of that name. It also takes `spline` and `stencil`.
    pub fn add_transfer<S: Scheme>(
        &mut self,
        entry: Entry,
        make: impl Fn(&Options) -> Result<S, Error> + Send + Sync + 'static,
    ) {
        let make = move |options: &Options| {
            TransferSettings::of(entry.name, make(options)?).with_options(options)
        };
        let entry = Entry { shared: TransferSettings::OPTIONS, ..entry.accepting("particles") };
        insert(&mut self.transfers, (entry, Arc::new(make)));
    }

    /// Adds a material, in place of any other of that name. It also takes `density`.
    pub fn add_material<M: MaterialModel>(
        &mut self,
        entry: Entry,
        make: impl Fn(&Options) -> Result<M, Error> + Send + Sync + 'static,
    ) {
        let make =
            move |options: &Options| Material::of(entry.name, make(options)?).with_options(options);
        let entry = Entry { shared: Material::OPTIONS, ..entry.accepting("solids") };
        insert(&mut self.materials, (entry, Arc::new(make)));
    }

    /// The methods, in the order in which they were added.
    pub fn methods(&self) -> impl Iterator<Item = &Entry> {
        self.methods.iter().map(|row| &row.0)
    }

    /// The preconditioners that were added to those of `pcg`.
    pub fn preconditioners(&self) -> impl Iterator<Item = &Entry> {
        self.preconditioners.iter().map(|row| &row.0)
    }

    /// The guesses, in the order in which they were added.
    pub fn guesses(&self) -> impl Iterator<Item = &Entry> {
        self.guesses.iter().map(|row| &row.0)
    }

    /// The schemes of particle transfers.
    pub fn transfers(&self) -> impl Iterator<Item = &Entry> {
        self.transfers.iter().map(|row| &row.0)
    }

    /// The transfer of a name such as `apic:spline=quadratic`.
    pub fn transfer(&self, name: &str) -> Result<TransferSettings, Error> {
        find("transfer", &self.transfers, name).and_then(|(make, options)| make(&options))
    }

    /// The materials of solids.
    pub fn materials(&self) -> impl Iterator<Item = &Entry> {
        self.materials.iter().map(|row| &row.0)
    }

    /// The material of a name such as `sand:friction_angle=35`.
    pub fn material(&self, name: &str) -> Result<Material, Error> {
        find("material", &self.materials, name).and_then(|(make, options)| make(&options))
    }

    /// The schemes of advection.
    pub fn advections(&self) -> impl Iterator<Item = &Entry> {
        self.advections.iter().map(|row| &row.0)
    }

    /// The advection of a name such as `maccormack:order=2`.
    pub fn advection(&self, name: &str) -> Result<Advection, Error> {
        let (scheme, options) = find("advection scheme", &self.advections, name)?;
        scheme.with_options(&options)
    }

    /// The backend of a name such as `gauss-seidel+advected`.
    pub fn backend<T: Real>(&self, name: &str, cpu: &Cpu) -> Result<Backend<T>, Error> {
        let (method, guess) = split_backend(name);
        let set_up: poisson::SetUp<T> = self.method(method)?;
        let guess =
            build::<Box<dyn Guess<T>>>("guess", &self.guesses, guess.unwrap_or(Zero::ENTRY.name))?;
        Ok(Backend::new(set_up, guess, cpu))
    }

    /// The method and the guess of a backend on a GPU, unless one of them has no such form.
    #[doc(hidden)]
    pub fn gpu_backend(&self, name: &str) -> Result<(GpuSetUp, GpuGuess), Error> {
        let (method, guess) = split_backend(name);
        let guess = guess.unwrap_or(Zero::ENTRY.name);
        let set_up: GpuSetUp = self.method(method)?;
        set_up(&Operator::grid(Domain::closed(Shape::new(&[2, 2])?)), &Cpu::new())?;
        let reason = "it has no GPU form, and the nearest that has is `previous`";
        let form: Option<GpuGuess> = build("guess", &self.guesses, guess)?;
        Ok((set_up, form.ok_or_else(|| Error::not_applicable(guess, reason))?))
    }

    /// The built-in `auto+previous`, for the exactly solved runs that others are measured against.
    /// No added method or guess can take its place.
    #[doc(hidden)]
    pub fn reference_backend<T: Real>(cpu: &Cpu) -> Backend<T> {
        let set_up = Arc::new(|operator: &poisson::Operator, cpu: &Cpu| {
            poisson::auto::Auto.set_up(operator, cpu)
        });
        Backend::new(set_up, Previous::UNSCALED.begin(), cpu)
    }

    /// One of the [`Forms`] of a method.
    fn method<B: 'static>(&self, method: &str) -> Result<B, Error> {
        match self.added_preconditioner(method)? {
            Some(name) => build("preconditioner", &self.preconditioners, &name),
            None => build("method", &self.methods, method),
        }
    }

    /// The preconditioner that a method's name chooses, if it is one that was added.
    fn added_preconditioner(&self, method: &str) -> Result<Option<String>, Error> {
        let options = find("method", &self.methods, method)?.1;
        let is_pcg = options.owner == Pcg::ENTRY.name;
        let Some(name) = options.text("preconditioner").filter(|_| is_pcg) else { return Ok(None) };
        let own = Pcg::PRECONDITIONERS.map(|own| (own.0, false));
        let added = self.preconditioners().map(|entry| (entry.name, true));
        let is_added = options.choice("preconditioner", &Vec::from_iter(added.chain(own)))?;
        Ok(is_added.then(|| name.to_owned()))
    }
}

fn method_row<M: Method, const F32: bool, const F64: bool>(
    entry: Entry,
    make: impl Fn(&Options) -> Result<M, Error> + Send + Sync + 'static,
) -> Row {
    fn set_up<T: Real>(method: Arc<impl Method>) -> Box<dyn Any> {
        let set_up: poisson::SetUp<T> = Arc::new(move |operator, cpu| method.set_up(operator, cpu));
        Box::new(set_up)
    }
    fn on_gpu(name: &'static str, method: Arc<impl Method>) -> Box<dyn Any> {
        let set_up: GpuSetUp = Arc::new(move |operator, cpu| {
            let domain =
                operator.require_grid(name, "a GPU solves grids; use the CPU for a matrix")?;
            method.on_gpu(operator, domain, cpu).map_err(|nearest| {
                let reason =
                    format!("it has no GPU form as given, and the nearest that has is `{nearest}`");
                Error::not_applicable(name, &reason)
            })
        });
        Box::new(set_up)
    }
    let forms = move |options: &Options| {
        let method = Arc::new(make(options)?);
        Ok([
            if F32 { Some(set_up::<f32>(method.clone())) } else { None },
            if F64 { Some(set_up::<f64>(method.clone())) } else { None },
            Some(on_gpu(entry.name, method)),
        ])
    };
    (entry, Arc::new(forms))
}

fn insert<V>(rows: &mut Vec<Row<V>>, row: Row<V>) {
    rows.retain(|(entry, _)| entry.name != row.0.name);
    rows.push(row);
}

/// Looks up `name:options`, and returns its row's value with the parsed options.
fn find<'a, V>(kind: &str, rows: &'a [(Entry, V)], text: &str) -> Result<(&'a V, Options), Error> {
    let (name, options) = text.split_once(':').unwrap_or((text, ""));
    match rows.iter().find(|(entry, _)| entry.name.eq_ignore_ascii_case(name.trim())) {
        Some((entry, value)) => Ok((value, Options::parse(entry, options)?)),
        None => Err(Error::unknown(kind, name, rows.iter().map(|(entry, _)| entry.name))),
    }
}

fn build<B: 'static>(kind: &str, rows: &[Row], text: &str) -> Result<B, Error> {
    let (make, options) = find(kind, rows, text)?;
    let built = make(&options)?.into_iter().flatten().find_map(|built| built.downcast().ok());
    built
        .map(|own| *own)
        .ok_or_else(|| Error::not_applicable(text, "this program lacks it in that precision"))
}
