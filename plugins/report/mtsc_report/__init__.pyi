from .critical_difference import plot_critical_difference as plot_critical_difference
from .matrices import plot_confusion as plot_confusion
from .matrices import plot_p_values as plot_p_values
from .plots import plot_differences as plot_differences
from .plots import plot_scatter as plot_scatter
from .plots import plot_time as plot_time
from .report import write_report as write_report
