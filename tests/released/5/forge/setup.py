from setuptools import setup

setup(name="forge", version="1.0", py_modules=[], install_requires=["toml"])
