; include component
; include typescript
