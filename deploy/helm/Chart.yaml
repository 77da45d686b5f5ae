apiVersion: v2
name: lastgasp
description: The lastgasp hub with its alerts and dashboard, and a policy that wraps labelled pods.
type: application
version: 0.2.0
appVersion: 0.2.0
