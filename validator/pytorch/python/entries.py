"""Finding what to call in a program, for a PyTorch problem or for a task."""

import inspect
import re
import types
from collections.abc import Callable
from typing import Any

import torch
import torch.utils.cpp_extension

from .faults import RESPONSE_MODULE, Fault
from .kernels import OUTPUT_ROLES
from .link import Message
from .problem import Problem

CLASSES = ("ModelNew", "Model")
FUNCTIONS = ("custom_kernel", "solve", "solution", "forward", "module_fn", "kernel_function")


def find(module: types.ModuleType, names: tuple[str, ...]) -> tuple[str, Any]:
    """The problem's own names are in the module too, and do not count."""
    for name in names:
        found = getattr(module, name, None)
        if callable(found) and (name != "Model" or found.__module__ == RESPONSE_MODULE):
            return name, found
    hint = f"Define {names[0]}, with the parameters that the prompt shows."
    raise Fault("wrong_signature", f"the response defines no {names[0]}", hint)


def takes(function: Callable[..., Any], *args: Any, **kwargs: Any) -> bool:
    try:
        inspect.signature(
            getattr(function, "forward", function) if not inspect.isclass(function) else function
        ).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def require(function: Callable[..., Any], name: str, *args: Any, **kwargs: Any) -> None:
    if not takes(function, *args, **kwargs):
        message = f"{name} does not take the problem's {len(args) + len(kwargs)} arguments"
        raise Fault("wrong_signature", message, "Keep the parameters that the prompt shows.")


def model_for_problem(module: types.ModuleType, problem: Problem, varies_weights: bool) -> Any:
    if problem.is_kernelbot:
        return find(module, ("custom_kernel",))[1]
    name, make = find(module, CLASSES)
    args, kwargs = problem.constructor_arguments()
    require(make, name, *args, **kwargs)
    return problem.build(make, varies_weights)


class TaskEntry:
    """It is given all of a task's arguments, in their order, and gives the outputs."""

    def __init__(self, module: types.ModuleType, place: torch.device) -> None:
        self.name, self.function = find(module, CLASSES + FUNCTIONS)
        if self.name in CLASSES:
            arguments = module.get_init_inputs() if hasattr(module, "get_init_inputs") else []
            require(self.function, self.name, *arguments)
            model = self.function(*arguments)
            self.function = model.to(place) if isinstance(model, torch.nn.Module) else model

    def __call__(self, roles: list[str], values: list[Any]) -> Any:
        def having(*wanted: str) -> list[Any]:
            return [value for role, value in zip(roles, values, strict=True) if role in wanted]

        inputs = having("input", "inout")
        if self.name == "custom_kernel":
            return self.function(inputs[0] if len(inputs) == 1 else tuple(inputs))
        if self.name in ("solve", "solution") and takes(self.function, *values):
            result = self.function(*values)
            return having(*OUTPUT_ROLES) if result is None else result
        for given in (inputs, having("input", "inout", "scalar"), having("input", "inout", "size", "scalar")):
            if takes(self.function, *given):
                result = self.function(*given)
                return having("inout") if result is None and "inout" in roles else result
        return require(self.function, self.name, *inputs)


def spelling(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


class ExtensionModel(torch.nn.Module):
    """A model around the function of a bare extension. That takes the inputs, and then whatever it names of
    the problem's model: weights, and numbers such as `eps`. Tensors with other names go by their order."""

    def __init__(self, function: Callable[..., Any], parameters: list[Message], model: Any) -> None:
        super().__init__()
        self.function, self.wanted, self.model = function, parameters, model

    def forward(self, *inputs: Any) -> Any:
        if not isinstance(self.model, torch.nn.Module):
            return self.function(*(inputs[0] if isinstance(inputs[0], tuple) else inputs))
        rest = [parameter for parameter in self.wanted[len(inputs) :] if not parameter["has_default"]]
        weights = {
            name: tensor for name, tensor in self.model.state_dict().items() if tensor.is_floating_point()
        }
        named = [self._by_name(parameter, weights) for parameter in rest]
        for number, parameter in enumerate(rest):
            if named[number] is None and parameter["is_tensor"] and weights:
                named[number] = weights.pop(next(iter(weights)))
            elif named[number] is None:
                message = f"the problem's Model has nothing to pass as {parameter['name']}"
                raise Fault(
                    "wrong_signature", message, "Name each parameter after an attribute of the Model."
                )
        return self.function(*inputs, *named)

    def _by_name(self, parameter: Message, weights: dict[str, torch.Tensor]) -> Any:
        wanted = spelling(parameter["name"])
        if parameter["is_tensor"]:
            names = [name for name in weights if spelling(name) == wanted]
            names = names or [name for name in weights if spelling(name).endswith(wanted)]
            return weights.pop(names[0]) if names else None
        for path, layer in self.model.named_modules():
            for name, value in vars(layer).items():
                if wanted in (spelling(name), spelling(path + name)) and isinstance(
                    value, int | float | tuple
                ):
                    return value[0] if isinstance(value, tuple) and len(set(value)) == 1 else value
        return None


def module_of_extension(source: str, extension: Message, problem: Problem | None) -> types.ModuleType:
    """What a response would have written around its CUDA."""
    built = torch.utils.cpp_extension.load_inline("extension", "", source)
    function = getattr(built, extension["function"])
    module = types.ModuleType(RESPONSE_MODULE)

    def make(*args: Any, **kwargs: Any) -> ExtensionModel:
        model = problem.module.Model(*args, **kwargs) if problem else None
        return ExtensionModel(function, extension["parameters"], model)

    vars(module).update(ModelNew=make, custom_kernel=ExtensionModel(function, [], None))
    return module
