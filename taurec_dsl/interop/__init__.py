"""τ-Rec's formats."""
