//! Alerts, the dashboard and the deployment files, against the real programs.
