"""The wheel takes `configs/` in as `spacy_rst/configs`, which setup.cfg cannot say."""

from setuptools import find_namespace_packages, setup

setup(
    packages=[*find_namespace_packages(include=["spacy_rst*"]), "spacy_rst.configs"],
    package_dir={"spacy_rst": "spacy_rst", "spacy_rst.configs": "configs"},
)
