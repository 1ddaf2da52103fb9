"""What every layer needs: errors, limits, settings, safe files, progress, threads and Ray."""
