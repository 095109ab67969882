module porcupine-driver

go 1.24

require github.com/anishathalye/porcupine v1.3.1
