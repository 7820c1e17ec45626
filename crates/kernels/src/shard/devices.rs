//! The GPUs that share an array, in this process and in others.

use std::fmt;
use std::sync::Arc;

use compute_core::{Error, Gpu, Pending, Result};

use super::Transport;

/// The GPUs that [`Sharded`](super::Sharded) arrays are spread over, each with a weight. Clones are cheap.
///
/// ```
/// # use compute_core::Gpu;
/// # use kernels::Devices;
/// let (slow, fast) = (Gpu::open().wait()?, Gpu::builder().card(1).open().wait()?);
/// let devices = Devices::new([&slow, &fast])?.weighted([1.0, 3.0])?;
/// assert_eq!(devices.slabs(100, 1)?.iter().collect::<Vec<_>>(), [(0, 0..25), (1, 25..100)]);
/// # Ok::<(), compute_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Devices {
    pub(crate) members: Arc<[Member]>,
    pub(super) weights: Arc<[f64]>,
    pub(crate) transport: Option<Arc<dyn Transport>>,
}

/// One of the devices.
#[derive(Clone, PartialEq)]
pub(crate) struct Member {
    pub rank: usize,
    /// Only its own rank has it.
    pub gpu: Option<Gpu>,
    /// The bytes of its largest buffer.
    pub room: u64,
}

impl Member {
    pub fn local(rank: usize, gpu: &Gpu) -> Self {
        Self { rank, gpu: Some(gpu.clone()), room: gpu.capabilities().max_buffer_bytes() }
    }
}

impl Devices {
    /// These GPUs of this process, with equal weights. One is enough.
    pub fn new<'a>(gpus: impl IntoIterator<Item = &'a Gpu>) -> Result<Self> {
        let members: Vec<_> = gpus.into_iter().map(|gpu| Member::local(0, gpu)).collect();
        if members.is_empty() {
            return Err(Error::Invalid("devices: there is no `Gpu`; at least one is needed".into()));
        }
        Ok(Self::of(members, None))
    }

    fn of(members: Vec<Member>, transport: Option<Arc<dyn Transport>>) -> Self {
        Self { weights: vec![1.0; members.len()].into(), members: members.into(), transport }
    }

    /// The GPUs of all ranks, in the order of the ranks and with equal weights. Each rank gives its own.
    pub fn join<'a>(gpus: impl IntoIterator<Item = &'a Gpu>, transport: impl Transport) -> Pending<'static, Self> {
        let own = Self::new(gpus);
        Pending::new(async move {
            let (own, mut members) = (own?.members, Vec::new());
            let rooms = transport.gather(own.iter().flat_map(|member| member.room.to_le_bytes()).collect()).await?;
            for (rank, rooms) in rooms.iter().enumerate() {
                let gpu = |number: usize| own.get(number).filter(|_| rank == transport.rank())?.gpu.clone();
                let member = |(number, &room)| Member { rank, gpu: gpu(number), room: u64::from_le_bytes(room) };
                members.extend(rooms.as_chunks().0.iter().enumerate().map(member));
            }
            if members.iter().filter(|member| member.gpu.is_some()).count() != own.len() {
                return Err(Error::Invalid(format!("join: the transport's gather left out rank {}", transport.rank())));
            }
            Ok(Self::of(members, Some(Arc::new(transport))))
        })
    }

    /// The same devices, where each gets rows in proportion to its weight. There is one for each device of every rank.
    pub fn weighted(&self, weights: impl AsRef<[f64]>) -> Result<Self> {
        let (weights, count) = (weights.as_ref(), self.count());
        if weights.len() != count {
            return Err(Error::Invalid(format!("weighted: {} weights for {count} devices", weights.len())));
        }
        if weights.iter().any(|&weight| weight <= 0.0) || !weights.iter().sum::<f64>().is_finite() {
            return Err(Error::Invalid(format!("weighted: weights must be finite and above 0, and are {weights:?}")));
        }
        Ok(Self { weights: weights.into(), ..self.clone() })
    }

    /// Each device's weight.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The number of devices, on all ranks together.
    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// This process's rank. It is 0 unless the devices were [joined](Self::join).
    pub fn rank(&self) -> usize {
        self.transport.as_ref().map_or(0, |transport| transport.rank())
    }

    /// This process's GPUs.
    pub fn gpus(&self) -> impl Iterator<Item = &Gpu> {
        self.members.iter().filter_map(|member| member.gpu.as_ref())
    }

    /// The first of this process's GPUs.
    pub fn gpu(&self) -> &Gpu {
        self.gpus().next().expect("every rank has a device")
    }

    /// Resolves when the calls made so far have run on all of this process's GPUs.
    pub fn finish(&self) -> Pending<'static, ()> {
        Pending::new(super::read::all(self.gpus().map(Gpu::finish).collect()))
    }

    /// Whether they are the same devices, whatever their weights.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.members == other.members
    }
}

impl fmt::Debug for Devices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |member: &Member| match &member.gpu {
            Some(gpu) => format!("{gpu:?}"),
            None => format!("a Gpu of rank {}", member.rank),
        };
        write!(f, "[{}]", self.members.iter().map(name).collect::<Vec<_>>().join(", "))
    }
}
