//! What tuning may change. A rule is the user's own, so these are the card's side of the choice, and not a team.

use compute_core::Capabilities;

use super::Budget;
use crate::stencil::fused::Team;
use crate::stencil::plan::Job;
use crate::tune::{Knob, Setting, setting};

struct Settings {
    code: Setting<u32>,
    in_flight: Setting<u32>,
    /// How much dearer memory is against arithmetic than the prices say. More fuses more steps.
    memory: Setting<f32>,
    registers: Setting<u32>,
    shuffles: Setting<bool>,
    /// Of a team.
    lanes: Setting<u32>,
    cores: Setting<u32>,
}

macro_rules! settings {
    ($job:literal) => {
        Settings {
            code: setting!(concat!($job, ".code"); 200, 400, 1000, 2000, 4000, 8000),
            in_flight: setting!(concat!($job, ".in_flight"); 1, 2, 4, 6),
            memory: setting!(concat!($job, ".memory"); 0.25, 0.5, 2.0, 4.0),
            registers: setting!(concat!($job, ".registers"); 48, 64, 96, 128, 176, 224),
            shuffles: setting!(concat!($job, ".shuffles"); false, true),
            lanes: setting!(concat!($job, ".lanes"); 32, 64, 128, 256, 384),
            cores: setting!(concat!($job, ".cores"); 2, 8, 16, 32, 64, 128, 256),
        }
    };
}

/// For planes, and for volumes.
static SETTINGS: [Settings; 2] = [settings!("stencil.2d"), settings!("stencil.3d")];

pub(crate) fn knobs() -> [Vec<Knob>; 2] {
    SETTINGS.each_ref().map(|Settings { code, in_flight, memory, registers, shuffles, lanes, cores }| {
        vec![
            code.knob(),
            in_flight.knob(),
            memory.knob(),
            registers.knob(),
            shuffles.knob(),
            lanes.knob(),
            cores.knob(),
        ]
    })
}

/// What a choice is made by.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Taste {
    pub budget: Budget,
    pub memory: f32,
    shuffles: Option<bool>,
    lanes: Option<u32>,
    pub cores: u32,
}

impl Taste {
    pub fn usual(capabilities: &Capabilities) -> Self {
        let (budget, cores) = (Budget::preferred(capabilities), capabilities.cores());
        Self { budget, memory: 1.0, shuffles: None, lanes: None, cores }
    }

    /// Only jobs like those that the tuner times are tuned: many steps on a large grid, with no option set.
    pub fn of(job: &Job, capabilities: &Capabilities) -> Self {
        let usual = Self::usual(capabilities);
        if job.options.is_asked() {
            return Self { budget: Budget::largest(capabilities), ..usual };
        }
        if job.steps < 2 || job.shape[1] == 1 || job.is_small(capabilities) {
            return usual;
        }
        let (settings, Budget { registers, code, in_flight, .. }) =
            (&SETTINGS[usize::from(job.system.reaches_along(0))], usual.budget);
        let budget = Budget {
            registers: settings.registers.chosen(capabilities).unwrap_or(registers),
            code: settings.code.chosen(capabilities).unwrap_or(code).min(Budget::largest(capabilities).code),
            in_flight: settings
                .in_flight
                .chosen(capabilities)
                .filter(|_| !capabilities.compiles_slowly)
                .unwrap_or(in_flight),
            ..usual.budget
        };
        Self {
            budget,
            memory: settings.memory.chosen(capabilities).unwrap_or(usual.memory),
            shuffles: settings.shuffles.chosen(capabilities),
            lanes: settings.lanes.chosen(capabilities),
            cores: settings.cores.chosen(capabilities).unwrap_or(usual.cores),
        }
    }

    pub fn likes(&self, team: &Team) -> bool {
        self.shuffles.is_none_or(|shuffles| shuffles == team.shuffles)
            && self.lanes.is_none_or(|lanes| lanes == team.lanes[0] * team.lanes[1])
    }
}
