; include component
; include tsx
