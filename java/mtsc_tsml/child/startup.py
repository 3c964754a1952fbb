"""Start the JVM, and load the adapter, which is compiled on first use."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import jpype
from jpype import JClass
from platformdirs import user_cache_path

from mtsc_host.errors import MtscError
from mtsc_host.files import replacing

_SOURCE = Path(__file__).with_name("Adapter.java")
_GET_A_JDK = (
    "Install a JDK, version 11 or later (on Debian, default-jdk-headless), or set JAVA_HOME."
)
_OPTIONS = (
    "-XX:+UseSerialGC",  # One core per job.
    "-XX:+ExitOnOutOfMemoryError",  # A classifier that catches the error could go on, damaged.
    "-XX:-UsePerfData",  # A killed JVM would leave that file behind.
    f"-XX:ErrorFile={Path(tempfile.gettempdir(), 'mtsc-java-crash-%p.log')}",
    "-Xrs",
    "-Djava.awt.headless=true",
    "-Duser.language=en",
    "-Duser.country=US",
    "-Duser.name=mtsc",
)


def start_java(classpath: tuple[str, ...], heap: str | None) -> Any:
    """Return the adapter's class."""
    try:
        library = jpype.getDefaultJVMPath()
    except (jpype.JVMNotFoundException, jpype.JVMNotSupportedException):
        raise MtscError(f"no Java was found. {_GET_A_JDK}") from None
    options = (*_OPTIONS, *([f"-Xmx{heap}"] if heap else []))
    try:
        jpype.startJVM(library, *options, classpath=list(classpath), convertStrings=True)
    except (OSError, RuntimeError) as error:
        raise MtscError(f"Java at {library} did not start: {error}. {_GET_A_JDK}") from None
    if not find_class("weka.classifiers.Classifier").isInterface():
        raise MtscError("the Weka on the classpath is too old. Use 3.7 or later, or tsml's own.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = JClass("java.io.File")(str(_compiled(classpath, Path(scratch))))
        loader = JClass("java.net.URLClassLoader")([folder.toURI().toURL()], _loader())
        return JClass(loader.loadClass("mtsc.Adapter"))


def find_class(name: str) -> Any:
    """Unlike `JClass`, this lets Java say which class is missing."""
    return JClass("java.lang.Class").forName(name, True, _loader())


def java_version() -> str:
    return str(JClass("java.lang.System").getProperty("java.version"))


def _loader() -> Any:
    # JPype's loader extends the system's with any entries that it could not pass to the JVM.
    return (
        JClass("java.lang.Thread").currentThread().getContextClassLoader()
        or JClass("java.lang.ClassLoader").getSystemClassLoader()
    )


def _compiled(classpath: tuple[str, ...], scratch: Path) -> Path:
    """The folder that holds the adapter's class: the cache, or `scratch` the first time."""
    key = hashlib.sha256(_SOURCE.read_bytes() + repr((java_version(), classpath)).encode())
    cache = user_cache_path("mtsc") / "java" / key.hexdigest()[:16]
    name = Path("mtsc", "Adapter.class")
    if os.access(cache / name, os.R_OK):
        return cache

    try:
        compiler = JClass("javax.tools.ToolProvider").getSystemJavaCompiler()
    except TypeError:  # The smallest runtimes lack even the compiler's interface.
        compiler = None
    if compiler is None:
        raise MtscError(f"this Java has no compiler, which the bridge needs once. {_GET_A_JDK}")
    options = ["-proc:none", "-implicit:none", "-cp", os.pathsep.join(classpath)]
    if compiler.run(None, None, None, *options, "-d", str(scratch), str(_SOURCE)):
        raise MtscError("the bridge's adapter does not compile against the Weka on the classpath")
    # With no writable cache, each start compiles.
    with suppress(OSError), replacing(cache / name) as draft:
        draft.write_bytes((scratch / name).read_bytes())
    return scratch
