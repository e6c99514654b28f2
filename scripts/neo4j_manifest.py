"""Pin the jars of a Neo4j release, as Maven resolves them.

    python scripts/neo4j_manifest.py NEO4J_VERSION BROWSER_VERSION

Writes cypher/server/manifest.txt: one jar per line, in class-path order, with its SHA-256 checksum and size.
"""

import argparse
import hashlib
import subprocess
import tempfile
from pathlib import Path

MANIFEST_PATH = Path(__file__).resolve().parents[1] / "cypher" / "server" / "manifest.txt"
POM_TEMPLATE = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>sensegraph</groupId><artifactId>server</artifactId><version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{neo4j_version}</version>
    </dependency>
    <dependency>
      <groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId>
      <version>{browser_version}</version>
    </dependency>
  </dependencies>
</project>"""


def resolve_jars(neo4j_version: str, browser_version: str) -> list[tuple[str, Path]]:
    """Return the coordinates (group:artifact:version[:classifier]) and local path of each runtime jar."""
    with tempfile.TemporaryDirectory() as project_directory:
        pom = POM_TEMPLATE.format(neo4j_version=neo4j_version, browser_version=browser_version)
        Path(project_directory, "pom.xml").write_text(pom)
        command = ["mvn", "--batch-mode", "--quiet", "--strict-checksums", "dependency:list"]
        options = ["-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename", "-DoutputFile=jars.txt"]
        subprocess.run([*command, *options], cwd=project_directory, check=True)
        lines = Path(project_directory, "jars.txt").read_text().splitlines()
    jars = []
    for line in lines:
        if ":jar:" in line:
            group, artifact, _, *classifier, version, _, path = line.split(" -- ")[0].strip().split(":")
            jars.append((":".join([group, artifact, version, *classifier]), Path(path)))
    return jars


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("neo4j_version")
    parser.add_argument("browser_version")
    arguments = parser.parse_args()
    lines = [
        f"{coordinates} {hashlib.sha256(path.read_bytes()).hexdigest()} {path.stat().st_size}\n"
        for coordinates, path in resolve_jars(arguments.neo4j_version, arguments.browser_version)
    ]
    MANIFEST_PATH.write_text("".join(lines))
    print(f"Pinned {len(lines)} jars in {MANIFEST_PATH}")


if __name__ == "__main__":
    main()
