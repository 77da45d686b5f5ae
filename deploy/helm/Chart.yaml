apiVersion: v2
name: lastgasp
description: The lastgasp hub with its alerts and dashboard, and a policy that wraps labelled pods.
type: application
version: 0.1.0
appVersion: 0.1.0
