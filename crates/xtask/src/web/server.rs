//! Serving a folder to this machine alone.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use tiny_http::{Header, Response};

pub struct Server {
    http: tiny_http::Server,
    root: PathBuf,
}

impl Server {
    pub fn bind(root: PathBuf, port: u16) -> Result<Self> {
        let http = tiny_http::Server::http((Ipv4Addr::LOCALHOST, port))
            .map_err(|error| anyhow!("cannot listen on port {port}: {error}"))?;
        Ok(Self { http, root })
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.http.server_addr())
    }

    /// Answers requests until the process ends.
    pub fn serve(self) {
        let header = |name: &str, value: &str| Header::from_bytes(name, value).expect("it is ASCII");
        for request in self.http.incoming_requests() {
            let file = file_for(request.url()).map(|file| self.root.join(file));
            let response = match file.and_then(|file| Some((fs::read(&file).ok()?, media_type(&file)))) {
                Some((body, media)) => Response::from_data(body).with_header(header("Content-Type", media)),
                None => Response::from_string("not found").with_status_code(404),
            };
            // It fails only if the browser has stopped listening.
            drop(request.respond(response.with_header(header("Cache-Control", "no-store"))));
        }
    }
}

/// The relative path that `url` names, if it is made of plain names, and so stays inside the root.
fn file_for(url: &str) -> Option<PathBuf> {
    let path = url.split('?').next()?;
    let index = if path.ends_with('/') { "index.html" } else { "" };
    let is_plain = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|each| each.is_ascii_alphanumeric() || "._-".contains(each))
    };
    format!("{path}{index}").strip_prefix('/')?.split('/').map(|name| is_plain(name).then_some(name)).collect()
}

fn media_type(file: &Path) -> &'static str {
    match file.extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        _ => "text/plain; charset=utf-8",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_inside_the_root_are_served() {
        assert_eq!(file_for("/?a=b"), Some("index.html".into()));
        assert_eq!(file_for("/pkg/app_bg.wasm"), Some("pkg/app_bg.wasm".into()));
        for url in ["", "main.js", "/../a", "/pkg/../../a", "//a", "/%2e%2e/a", "/a\\..\\b", "/C:/a"] {
            assert_eq!(file_for(url), None, "{url}");
        }
    }
}
