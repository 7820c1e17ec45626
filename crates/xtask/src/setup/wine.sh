# Usage: sh wine.sh ROOT PROGRAM [ARGUMENT...]
#
# Runs a Windows program under the Wine of the Debian tree ROOT. It must be the first process of new mount, process and
# network namespaces: the mounts, the X server and Wine's server then end with it.
set -eu
root=$1 program=$2
shift 2

mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount -t tmpfs tmpfs "$root/tmp"
# Windows looks for a library beside the program first.
cp "$program" "$root/tmp/program.exe"
cp "$root/../d3dcompiler_47.dll" "$root/tmp"

# `exec` would make xvfb-run the first process, which the X server never tells that it is ready.
# Wine's own HLSL compiler fails on naga's output, and Mono and Gecko would be offered for download.
chroot "$root" env --chdir=/tmp PATH=/usr/bin HOME=/root WINEPREFIX=/root/wine WINEDEBUG=-all VKD3D_DEBUG=none \
    VKD3D_SHADER_DEBUG=none XDG_RUNTIME_DIR=/tmp WINE_D3D_CONFIG=renderer=vulkan \
    WINEDLLOVERRIDES='mscoree,mshtml=;d3dcompiler_47=n' xvfb-run wine program.exe "$@"
