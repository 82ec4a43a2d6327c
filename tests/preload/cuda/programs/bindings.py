"""cuda-bindings with exceptions in place of error codes."""

from cuda.bindings import driver


def call(function, *arguments):
    error, *results = function(*arguments)
    assert error == driver.CUresult.CUDA_SUCCESS, error
    return results[0] if results else None


def filled(record, **fields):
    for name, value in fields.items():
        setattr(record, name, value)
    return record
