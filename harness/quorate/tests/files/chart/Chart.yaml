apiVersion: v2
name: idler
version: 0.0.0
