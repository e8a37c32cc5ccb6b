"""The tools whose tables are known by their headers."""

from roofline_gui.formats.tables.recipes import kernels, layers
from roofline_gui.formats.tables.recipes.recipe import Recipe

_MACS = "counts multiply-adds, and each was taken as 2 FLOP."
_ALLOCATED = "is memory that was allocated, which is not the traffic. PyTorch's Mb was read as MiB."
_NVPROF = {"Kernel": "name", "Invocations": "count", "FLOP": "flops:FLOP each", "Precision": "precision"}
_NVPROF |= {"DRAM bytes": "bytes:B each", "L2 bytes": "bytes.l2:B each", "Duration": "time:s each"}

RECIPES = (
    Recipe("nvprof", ("Kernel", "Invocations", "Metric Name", "Avg"), _NVPROF, tidy=kernels.nvprof),
    Recipe("nvprof", ("Time(%)", "Time", "Calls", "Avg", "Min", "Max", "Name"), _NVPROF, tidy=kernels.nvprof_times),
    *(
        Recipe("nvprof", ("Context", "Stream", "Kernel", metric), _NVPROF, tidy=kernels.nvprof_launches)
        for metric in kernels.FLOP_METRICS.values()
    ),
    Recipe(
        "the CUTLASS profiler",
        ("Problem", "Operation", "Bytes", "Flops", "Runtime", "GFLOPs"),
        {
            "Operation": "name",
            "Flops": "flops:FLOP",
            "Bytes": "bytes:B",
            "Runtime": "time:ms",
            "Precision": "precision",
        },
        "CUTLASS works out its bytes from the operands' sizes, so they are the least that can be moved.",
        tidy=kernels.cutlass,
    ),
    *(
        Recipe(
            "torchinfo",
            (layer, "Mult-Adds"),
            {layer: "name", "Mult-Adds": "flops:MAC"},
            f"torchinfo {_MACS} It sees only layers that have weights, and so misses attention's products.",
            tidy=layers.torchinfo,
            stands_alone=True,
        )
        for layer in (f"Layer (type{name}{depth})" for name in ("", " (var_name)") for depth in ("", ":depth-idx"))
    ),
    *(
        Recipe(
            "fvcore",
            ("module", parameters, "#flops"),
            {"module": "name", "#flops": "flops:MAC"},
            f"fvcore's #flops {_MACS}",
            tidy=layers.fvcore,
            stands_alone=True,
        )
        for parameters in ("#parameters or shape", "#parameters")
    ),
    Recipe(
        "PyTorch's FlopCounterMode",
        ("Module", "FLOP", "% Total"),
        {"Module": "name", "FLOP": "flops:FLOP"},
        "FlopCounterMode lists each operator again under every module. Only those of the whole model were kept.",
        tidy=layers.flop_counter,
        stands_alone=True,
    ),
    Recipe(
        "NERSC's script for Nsight Compute",
        ("Kernel Name", "Count", "Time", "all FLOPs", "dram__bytes.sum"),
        {"Kernel Name": "name", "Count": "count", "Time": "time:s total", "all FLOPs": "flops:FLOP total"}
        | {"dram__bytes.sum": "bytes:B total", "lts__t_bytes.sum": "bytes.l2:B total"}
        | {"l1tex__t_bytes.sum": "bytes.l1:B total"},
    ),
    *(
        Recipe(
            "PyTorch's profiler",
            ("Name", f"Self {device}", "# of Calls"),
            {"Name": "name", "# of Calls": "count", f"Self {device}": "time:total"}
            | {f"Total {prefix}FLOPs": f"flops:{prefix}FLOP total" for prefix in ("", *"KMGTP")},
            "PyTorch lists an operator's time once more under its kernels. Delete one of each such pair of rows.",
            {f"{own}{place} Mem": _ALLOCATED for own in ("", "Self ") for place in (device, "CPU")},
            binary=True,
        )
        for device in ("CUDA", "CPU")
    ),
)
