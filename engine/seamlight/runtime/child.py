"""What `Worker` runs."""

from seamlight.runtime.worker import serve

if __name__ == "__main__":
    serve()
