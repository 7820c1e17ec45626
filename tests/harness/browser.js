// Watches the page for what Rust cannot see: every device that a test opens, and exceptions that nobody caught.

const devices = [];
const exceptions = [];

addEventListener("error", (event) => exceptions.push(event.message));
addEventListener("unhandledrejection", (event) => exceptions.push(String(event.reason)));

// Without WebGPU, each test fails with the library's own error.
if (globalThis.GPUAdapter) {
    const request = GPUAdapter.prototype.requestDevice;
    GPUAdapter.prototype.requestDevice = async function (descriptor) {
        const device = await request.call(this, descriptor);
        devices.push(device);
        return device;
    };
}

// A page has no environment, so the settings come as words of the form NAME=value in the user agent.
export function setting(name) {
    return navigator.userAgent.split(" ").find((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
}

export function isWorker() {
    return "DedicatedWorkerGlobalScope" in globalThis;
}

// Closes the devices of the test before, even if it panicked. They would otherwise wait for the garbage collector.
export function begin() {
    devices.splice(0).forEach((device) => device.destroy());
}

export function timeout(milliseconds) {
    return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

// A device answers in order, so it has reported every earlier error by the time it answers for an empty scope.
export async function awaitDevices() {
    await timeout(0);
    await Promise.allSettled(
        devices.map((device) => {
            device.pushErrorScope("validation");
            return device.popErrorScope();
        }),
    );
    await timeout(0);
}

export function takeExceptions() {
    return exceptions.splice(0);
}
