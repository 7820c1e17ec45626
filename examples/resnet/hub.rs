//! Files from Hugging Face, downloaded once. `curl` does the work, with the system's proxies and certificates.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

fn cache() -> PathBuf {
    let named = ["XDG_CACHE_HOME", "LOCALAPPDATA"].into_iter().filter_map(env::var_os).find(|path| !path.is_empty());
    let base = named.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    base.unwrap_or_else(env::temp_dir).join("lanework/models")
}

fn download(url: &str, path: &Path) -> Result<()> {
    eprintln!("downloading {url}");
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--location", "--progress-bar", "--create-dirs", "--connect-timeout", "30"]);
    // It gives up after a minute with next to no data.
    curl.args(["--speed-limit", "100", "--speed-time", "60", "--url", url, "--output"]).arg(path);
    ensure!(curl.status().context("cannot run curl")?.success(), "curl failed");
    Ok(())
}

/// What `read` makes of a repository's file. A download is kept only once it has been read without an error.
pub fn load<T>([repository, file]: [&str; 2], read: impl Fn(&Path) -> Result<T>) -> Result<T> {
    let path = cache().join(repository).join(file);
    if path.exists() {
        return read(&path).with_context(|| format!("cannot use {}; delete it to download it again", path.display()));
    }
    let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let url = format!("{}/{repository}/resolve/main/{file}", endpoint.trim_end_matches('/'));
    let partial = path.with_extension(format!("{}.part", std::process::id()));
    let loaded = download(&url, &partial).and_then(|()| read(&partial));
    if loaded.is_err() || fs::rename(&partial, &path).is_err() {
        _ = fs::remove_file(&partial);
    }
    loaded.with_context(|| format!("cannot download {url}; save it as {} by other means", path.display()))
}
