; include typescript
; include jsx
