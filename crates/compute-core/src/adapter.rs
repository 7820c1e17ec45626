//! Finding and choosing adapters.

use wgpu::{AdapterInfo, Backend, Backends, DeviceType, DownlevelFlags, Features, PowerPreference};

use crate::driver_faults::{UNSHARED_INSTANCES, lacks_shaders, one_at_a_time};
use crate::{Capabilities, Error, Pending, Result};

/// The optional features that Lanework uses. It asks for no others: some crash the drivers that advertise them.
pub(crate) const USED_FEATURES: Features = Features::SUBGROUP
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::SHADER_F16)
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::EXPERIMENTAL_COOPERATIVE_MATRIX)
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS)
    .union(Features::TIMESTAMP_QUERY_INSIDE_PASSES)
    .union(Features::MAPPABLE_PRIMARY_BUFFERS);

#[cfg(not(target_family = "wasm"))]
const ADVICE: &str = "install your card's Vulkan, Metal or DirectX 12 driver, or with no card the software Vulkan \
                      driver lavapipe (`mesa-vulkan-drivers` on Debian, Ubuntu and Fedora)";
#[cfg(target_family = "wasm")]
const ADVICE: &str = "use a browser with WebGPU switched on, and serve the page over HTTPS or from localhost";

/// An adapter of this machine that can run compute kernels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// Its name, back end and driver.
    pub info: AdapterInfo,
    /// What Lanework would use of it.
    pub capabilities: Capabilities,
    /// All the features that it offers.
    pub features: Features,
}

/// Lists the adapters of the back ends that `WGPU_BACKEND` allows, best first. Having none is an error.
pub fn adapters() -> Pending<'static, Vec<Adapter>> {
    Pending::new(async {
        let backends = Backends::all().with_env();
        let mut found = Vec::new();
        for some in [backends - UNSHARED_INSTANCES, backends & UNSHARED_INSTANCES] {
            find(some, &mut found).await;
        }
        if found.is_empty() {
            return Err(none_found(backends));
        }
        let describe = |adapter: &wgpu::Adapter| {
            let (info, features, matrices) =
                (adapter.get_info(), adapter.features(), adapter.cooperative_matrix_properties());
            Adapter {
                capabilities: Capabilities::new(&info, adapter.limits(), features & USED_FEATURES, &matrices),
                info,
                features,
            }
        };
        Ok(found.iter().map(describe).collect())
    })
}

/// The best adapter of `backends` whose name contains `name`, or the one that is `card` places after it among its like.
pub(crate) async fn choose(backends: Backends, name: Option<&str>, card: usize) -> Result<wgpu::Adapter> {
    let wanted = name.unwrap_or_default().to_lowercase();
    let fits = |adapter: &wgpu::Adapter| adapter.get_info().name.to_lowercase().contains(&wanted);

    // Starting OpenGL is slow, and it never wins over hardware on another back end.
    let mut found = Vec::new();
    find(backends - Backends::GL, &mut found).await;
    if !found.iter().any(|adapter| fits(adapter) && adapter.get_info().device_type != DeviceType::Cpu) {
        find(backends & Backends::GL, &mut found).await;
    }
    if found.is_empty() {
        return Err(none_found(backends));
    }
    let kind = |adapter: &wgpu::Adapter| (adapter.get_info().device_type, adapter.get_info().backend);
    let best = found.iter().find(|adapter| fits(adapter)).map(kind);
    let cards: Vec<_> = found.iter().filter(|adapter| fits(adapter) && Some(kind(adapter)) == best).collect();
    card.checked_rem(cards.len()).map(|card| cards[card].clone()).ok_or_else(|| {
        let names: Vec<_> = found.iter().map(|adapter| format!("`{}`", adapter.get_info().name)).collect();
        let name = name.unwrap_or_default();
        Error::NoAdapter(format!("open: no adapter's name contains `{name}`; there is {}", names.join(", ")))
    })
}

fn none_found(backends: Backends) -> Error {
    let among = match backends {
        all if all == Backends::all() => String::new(),
        none if none.is_empty() => ", as no back end is allowed (check WGPU_BACKEND)".into(),
        some => format!(" on {}", some.iter_names().map(|(name, _)| name).collect::<Vec<_>>().join(", ")),
    };
    let lacks_gl = cfg!(not(any(target_family = "wasm", target_vendor = "apple")))
        && (backends - wgpu::Instance::enabled_backend_features()).contains(Backends::GL);
    let gl = if lacks_gl { "; OpenGL needs the cargo feature `gl`" } else { "" };
    Error::NoAdapter(format!("open: no GPU adapter found{among}: {ADVICE}{gl}"))
}

/// Adds the adapters of `backends` to those `found`, which stay in order of rank.
async fn find(backends: Backends, found: &mut Vec<wgpu::Adapter>) {
    if backends.is_empty() {
        return;
    }
    let instance = one_at_a_time(|| instance(backends));
    let offered = if cfg!(target_family = "wasm") {
        // A browser shows one adapter, picked by the preference.
        let options = wgpu::RequestAdapterOptions { power_preference: preference(), ..Default::default() };
        instance.request_adapter(&options).await.into_iter().collect()
    } else {
        one_at_a_time(|| instance.enumerate_adapters(backends)).await
    };
    let rank = |adapter: &wgpu::Adapter| rank(&adapter.get_info(), preference());
    for adapter in offered {
        let computes = adapter.get_downlevel_capabilities().flags.contains(DownlevelFlags::COMPUTE_SHADERS);
        if computes && !lacks_shaders(&adapter.get_info()) {
            found.insert(found.partition_point(|other| rank(other) <= rank(&adapter)), adapter);
        }
    }
}

/// Natively the first instance lasts as long as the process, so that no thread unloads a driver under another.
fn instance(backends: Backends) -> wgpu::Instance {
    let create = || {
        let defaults = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..defaults })
    };
    #[cfg(not(target_family = "wasm"))]
    {
        static INSTANCES: std::sync::Mutex<Vec<(Backends, wgpu::Instance)>> = std::sync::Mutex::new(Vec::new());
        let mut instances = crate::platform::lock(&INSTANCES);
        match instances.iter().find(|(its, _)| *its == backends) {
            Some(_) if UNSHARED_INSTANCES.contains(backends) => create(),
            Some((_, first)) => first.clone(),
            None => {
                let first = create();
                instances.push((backends, first.clone()));
                first
            }
        }
    }
    #[cfg(target_family = "wasm")]
    create()
}

fn preference() -> PowerPreference {
    PowerPreference::from_env().unwrap_or(PowerPreference::HighPerformance)
}

/// Lower is better.
fn rank(info: &AdapterInfo, preference: PowerPreference) -> (u8, bool) {
    let kind = match info.device_type {
        DeviceType::IntegratedGpu if preference == PowerPreference::LowPower => 0,
        DeviceType::DiscreteGpu => 1,
        DeviceType::IntegratedGpu => 2,
        DeviceType::VirtualGpu => 3,
        DeviceType::Other => 4,
        DeviceType::Cpu => 5,
    };
    (kind, info.backend == Backend::Gl)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_discrete_card_wins_unless_low_power_is_asked_for() {
        let machine = [
            (DeviceType::Cpu, Backend::Vulkan),
            (DeviceType::IntegratedGpu, Backend::Vulkan),
            (DeviceType::DiscreteGpu, Backend::Gl),
            (DeviceType::DiscreteGpu, Backend::Vulkan),
        ];
        let best = |preference| {
            machine.into_iter().min_by_key(|&(kind, backend)| rank(&AdapterInfo::new(kind, backend), preference))
        };
        assert_eq!(best(PowerPreference::HighPerformance), Some(machine[3]));
        assert_eq!(best(PowerPreference::LowPower), Some(machine[1]));
    }
}
