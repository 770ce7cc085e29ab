"""Shows the user's options to each of a spec's plugins."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._spec import Spec
from .building import Stack
from .plugin import Plugin
from .registry import are_one_plugin


def owned(spec: Spec, owner: Plugin) -> Spec:
    """``spec`` with the plugin that gave it among its plugins. An alias gives the usual name."""
    is_alias = not spec.plugins and are_one_plugin(owner, spec.name)
    return spec.replace(plugins=[*spec.plugins, spec.name if is_alias else owner.name])


def configured(spec: Spec, stack: Stack, options: Mapping[str, Any], done: Plugin | None) -> Spec:
    """``spec`` as its plugins make it for these options. The plugin ``done`` has seen them."""
    for plugin in stack.plugins:
        if plugin.is_addon:
            taken = plugin.call("seqtok_options", spec=spec, options={**spec.options, **options})
            spec = spec.replace(options=taken) if taken else spec
        elif options and plugin is not done:
            spec = _reconfigured(spec, stack, plugin, options)
    return spec


def _reconfigured(spec: Spec, stack: Stack, plugin: Plugin, options: Mapping[str, Any]) -> Spec:
    """Change those fields that the options change in the plugin's own tokenizer."""
    merged = {**spec.options, **options}
    before, after = plugin.describe(spec.options), plugin.describe(merged)
    if isinstance(before, Spec) and isinstance(after, Spec):
        return _with_difference(spec, before, after)

    from .._formats.source import Source

    source = Source(stack.build(spec), requested=True)
    old, new = (
        plugin.spec_from("seqtok_convert", name=plugin.name, source=source, options=given)
        for given in (spec.options, merged)
    )
    return _with_difference(spec, old, new) if old and new else spec


def _with_difference(spec: Spec, before: Spec, after: Spec) -> Spec:
    fields, old = spec.to_dict(), before.to_dict()
    for name, new in after.to_dict().items():
        if isinstance(new, dict):  # key by key, so that a variant keeps what it has added
            kept = {k: v for k, v in fields[name].items() if k in new or k not in old[name]}
            changed = {k: v for k, v in new.items() if k not in old[name] or old[name][k] != v}
            fields[name] = kept | changed
        elif new != old[name]:
            fields[name] = new
    return Spec(**fields)
