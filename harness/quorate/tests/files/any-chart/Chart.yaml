apiVersion: v2
name: any
version: 0.1.0
