//! The `resnet` example's files, and its network.

#[path = "../examples/resnet/weights.rs"]
mod weights;

use std::fs;

use anyhow::Result;
use benches::common::random;
use benches::convolution::reference::{Planes, logits};
use benches::convolution::resnet::{Model, Network};
use lanework::{Array, f16};
use serde_json::{Map, Value, json};

use crate::harness::platform::{Folder, run};
use crate::harness::{effort, open};

/// A safetensors file of `f16`, for a network with three classes.
struct File {
    header: Map<String, Value>,
    data: Vec<u8>,
}

impl File {
    /// With the model that it holds.
    fn random() -> (Self, Model) {
        let (mut header, mut data) = (Map::new(), Vec::new());
        let model = Model::load(3, |name, shape| {
            let len = shape.iter().product();
            let reach = (3.0 * shape[0] as f32 / len as f32).sqrt();
            let draw = |x: f32| f16::from_f32(if name.ends_with("var") { 1.0 + x / 2.0 } else { x * reach });
            let values: Vec<_> = random(len, data.len() as u64).into_iter().map(draw).collect();
            header.insert(
                name.into(),
                json!({"dtype": "F16", "shape": shape, "data_offsets": [data.len(), data.len() + 2 * len]}),
            );
            data.extend_from_slice(bytemuck::cast_slice(&values));
            Ok(values.into_iter().map(f32::from).collect())
        });
        (Self { header, data }, model.unwrap())
    }

    fn bytes(&self) -> Vec<u8> {
        let header = serde_json::to_vec(&self.header).unwrap();
        [&(header.len() as u64).to_le_bytes()[..], &header, &self.data].concat()
    }

    fn changed(&self, change: impl FnOnce(&mut Map<String, Value>)) -> Vec<u8> {
        let mut header = self.header.clone();
        change(&mut header);
        Self { header, data: self.data.clone() }.bytes()
    }
}

fn load(name: &str, bytes: &[u8]) -> Result<Model> {
    let folder = Folder::new(name);
    let path = folder.0.join("model.safetensors");
    fs::write(&path, bytes)?;
    weights::load(&path)
}

#[test]
fn a_file_gives_the_logits_of_its_network() {
    let ((file, model), side) = (File::random(), effort(8, 224));
    let (loaded, pixels) = (load("whole", &file.bytes()).unwrap(), random(3 * side * side, 1));
    let exact = logits(&model, &Planes::new(side, &pixels));
    assert_eq!(logits(&loaded, &Planes::new(side, &pixels)), exact);
    // A software driver takes long over so many kernels.
    if effort(false, true) {
        run(async {
            let gpu = open().await?;
            let got = Network::new(&gpu, &loaded)?
                .logits(&Array::from_slice(&gpu, [1, 3, side, side], &pixels)?)?
                .read()
                .await?;
            assert!(
                got.iter().zip(&exact).all(|(&got, exact)| (f64::from(got) - exact).abs() < 1e-3),
                "{got:?} is not {exact:?}"
            );
            Ok(())
        });
    }
}

#[test]
fn a_bad_file_names_the_tensor_at_fault() {
    let (file, _) = File::random();
    let (whole, start) = (file.bytes(), file.bytes().len() - file.data.len());
    let mut poisoned = whole.clone();
    poisoned[start..][..2].copy_from_slice(&f16::NAN.to_le_bytes());
    let cases = [
        (whole[..whole.len() - 1].into(), "`fc.bias` is cut short"),
        (whole[..start + 100].into(), "`conv1.weight` is cut short"),
        (whole[..100].into(), "cut short inside its header"),
        (Vec::new(), "0 bytes"),
        (b"<!doctype html><title>Not found</title>".into(), "not a safetensors file"),
        (poisoned, "`conv1.weight` holds NaN"),
        (file.changed(|header| drop(header.remove("bn1.bias"))), "`bn1.bias` is missing"),
        (
            file.changed(|header| header["layer1.0.conv1.weight"]["shape"] = json!([64, 64, 1, 1])),
            "`layer1.0.conv1.weight` has the shape [64, 64, 1, 1]",
        ),
        (file.changed(|header| header["bn1.weight"]["dtype"] = json!("I16")), "`bn1.weight` has the type `I16`"),
        (
            file.changed(|header| header["bn1.weight"]["data_offsets"] = json!([9, 2])),
            "`bn1.weight` lies at bytes 9 to 2",
        ),
        (
            file.changed(|header| drop(header.insert("layer1.2.conv1.weight".into(), json!({})))),
            "`layer1.2.conv1.weight` is no part",
        ),
    ];
    for (bytes, cause) in cases {
        let error = load("bad", &bytes).err().expect(cause).to_string();
        assert!(error.contains(cause), "`{error}` should say: {cause}");
    }
}
