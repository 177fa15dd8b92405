"""What `isolation.Worker` runs."""

from seamlight.isolation import serve

if __name__ == "__main__":
    serve()
