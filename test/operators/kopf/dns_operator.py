"""Keeps a DNS zone at a provider for each Zone."""

import argparse
import os

import aiohttp
import kopf

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--log-format", choices=["full", "plain", "json"], default="full")
bugs = parser.add_argument_group("bugs")
bugs.add_argument("--replace-finalizers", action="store_true", help="Patch the whole list of finalizers.")
bugs.add_argument("--undeclared-status", action="store_true", help="Return a result that the CRD lacks.")
options = parser.parse_args()

# Without this variable, Kopf would read the user's own kubeconfig.
if not os.environ.get("KUBECONFIG"):
    parser.error("set KUBECONFIG")


@kopf.on.login()
def login(**kwargs):
    return kopf.login_with_kubeconfig(**kwargs)


@kopf.on.startup()
def configure(settings, **_):
    # The role does not allow watching CRDs and namespaces.
    settings.scanning.disabled = True


async def call_provider(method, namespace, name):
    """Returns whether the provider has finished. It answers 202 while it is still working."""
    async with aiohttp.request(method, f"{os.environ['PROVIDER_URL']}/{namespace}/{name}") as response:
        # A cleanup may run twice, and then finds nothing to delete.
        if not response.ok and (method, response.status) != ("DELETE", 404):
            raise RuntimeError(f"{response.status} {response.reason}: {await response.text()}")
        return response.status != 202


@kopf.on.create("dns.example.org", "zones")
@kopf.on.update("dns.example.org", "zones", field="spec")
async def publish(namespace, name, meta, patch, **_):
    await call_provider("PUT", namespace, name)
    patch.status["observedGeneration"] = meta["generation"]
    if options.replace_finalizers:
        patch.metadata["finalizers"] = ["kopf.zalando.org/KopfFinalizerMarker"]
    # Kopf stores a result under the handler's name: status.publish.
    return {"records": 2} if options.undeclared_status else None


@kopf.on.delete("dns.example.org", "zones", backoff=1)
async def unpublish(namespace, name, **_):
    if not await call_provider("DELETE", namespace, name):
        raise kopf.TemporaryError("Waiting for the provider to delete the zone", delay=1)


kopf.configure(log_format=kopf.LogFormat[options.log_format.upper()], log_prefix=None)
kopf.run(standalone=True, namespaces=[os.environ["WATCH_NAMESPACE"]])
